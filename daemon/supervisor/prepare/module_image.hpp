#pragma once

#include "base/files.hpp"

namespace heapsoak {

// Makes a module's bytes fit to be loaded from anywhere, by writing `folder` for $ORIGIN in its library
// paths. False if it must stay where it is: its code names $ORIGIN too, or the paths cannot be rewritten.
bool detach_from_folder(std::string& image, const fs::path& folder);

// Lets LD_LIBRARY_PATH decide where each of its libraries is found. Any file but an ELF one is left as it is.
void let_environment_find_libraries(std::string& image);

}  // namespace heapsoak
