#pragma once

#include "allocators/known_allocator.hpp"

namespace heapsoak::probe {

struct HookedAllocator {
  const KnownAllocator* kind = nullptr;       // null if there is none
  const AllocatorAdapter* adapter = nullptr;  // null if the linker has dropped what that needs
};

// Has the functions of an allocator that is built into the program pass through `pass_on`: all of them, or
// none. Once, before main, with the thread aside.
HookedAllocator hook_built_in_allocator();

}  // namespace heapsoak::probe
