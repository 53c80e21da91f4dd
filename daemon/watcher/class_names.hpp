#pragma once

#include <span>

#include "inspect/memory_map.hpp"
#include "inspect/memory_view.hpp"

namespace heapsoak {

// The class of a C++ object whose first word is `vtable`, or nothing if that is none. The name comes from the
// program's own files, and so holds none of its data. Symbols, which take long to read, are needed only for
// code that is built without type information.
std::string class_at(std::uintptr_t vtable, pid_t pid, MemoryView& memory, std::span<const MemoryArea> areas,
                     bool may_read_symbols);

}  // namespace heapsoak
