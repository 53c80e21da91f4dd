#pragma once

#include <string>
#include <vector>

// Where this system's allocators lack a fault that a test needs, or have one of their own.
namespace heapsoak::test {

bool glibc_fragments_under_aligned_churn();
inline constexpr const char* no_aligned_fragmentation =
    "from 2.38, glibc reuses the offcuts of aligned blocks";

bool has_mimalloc_3();

// mimalloc 3.0.1 crashes on them, with or without heapsoak.
std::vector<std::string> allocators_that_survive_aligned_blocks();

}  // namespace heapsoak::test
