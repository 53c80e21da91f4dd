#pragma once

#include "base/files.hpp"

namespace heapsoak {

bool is_system_library(const fs::path& library);

// As "parse.glibc". It is safe whatever the names are, and differs for each cell.
std::string file_stem_of_cell(std::string_view workload, std::string_view allocator);

}  // namespace heapsoak
