#pragma once

#include <string>

#include "base/files.hpp"

namespace heapsoak {

// False if the file cannot be read.
bool defines_malloc(const fs::path& program);

// Why some of a module's allocations would pass the counter by, or empty if its symbols show no reason.
// Throws an Error if the file is not a shared library.
std::string why_uncountable(const fs::path& module);

}  // namespace heapsoak
