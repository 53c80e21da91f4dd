#pragma once

#include "inspect/memory_map.hpp"

namespace heapsoak {

// "python", "node" and so on, if the file has the code of a language runtime. Otherwise empty.
std::string_view runtime_of_file(const fs::path& file);

// The same for an area of a process. Each file is read once.
std::string_view runtime_of_area(pid_t process, const MemoryArea& area);

}  // namespace heapsoak
