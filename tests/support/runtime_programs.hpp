#pragma once

#include "support/soak.hpp"

namespace heapsoak::test {

// The command for one of tests/programs/runtimes, which is first built in `folder` if it needs that. Go is
// stripped.
Words runtime_program(const Sandbox& folder, const std::string& file, const Words& arguments = {});

// own_allocator.c with Debian's "jemalloc" or "tcmalloc" linked in, or "prefixed": jemalloc as Rust's crates
// have it.
fs::path with_built_in(const Sandbox& folder, const std::string& allocator);

}  // namespace heapsoak::test
