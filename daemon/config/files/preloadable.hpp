#pragma once

#include "base/files.hpp"

namespace heapsoak {

// Why the loader preloads nothing into a program, as "x is statically linked". Empty if the file shows no
// cause.
std::string why_not_preloadable(const fs::path& file);

// The sanitizer whose shared runtime a program links, as "AddressSanitizer", or else nothing. Such a runtime
// must be the one to serve malloc.
std::string sanitizer_of(const fs::path& file);

inline constexpr std::string_view sanitizer_advice =
    "A sanitizer brings its own allocator, so there is none to soak; build without -fsanitize";

}  // namespace heapsoak
