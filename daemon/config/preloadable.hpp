#pragma once

#include "base/files.hpp"

namespace heapsoak {

// Why the loader preloads nothing into a program, as "x is statically linked". Empty if the file shows no
// cause.
std::string why_not_preloadable(const fs::path& file);

}  // namespace heapsoak
