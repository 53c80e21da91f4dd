#pragma once

#include <optional>

#include "allocators/list.hpp"
#include "base/files.hpp"

namespace heapsoak {

// The library to preload, which is empty for glibc; nothing if it is not installed.
// It is looked for in HEAPSOAK_ALLOCATOR_PATH if that is set, and otherwise where the loader looks.
std::optional<fs::path> locate(const KnownAllocator& allocator);

std::string how_to_install(const KnownAllocator& allocator);

// The one whose library the program names as needed, or null.
const KnownAllocator* allocator_linked_by(const fs::path& program);

// By its symbols or, if it is stripped, by its texts. Null if there is none.
const KnownAllocator* allocator_built_into(const fs::path& program);

}  // namespace heapsoak
