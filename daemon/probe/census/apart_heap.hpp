#pragma once

#include <cstddef>
#include <cstdint>

#include "probe/spin_lock.hpp"

namespace heapsoak::census::apart {

// A heap for the blocks of some stacks alone. It has size classes, and never gives memory back, so that what
// it saves comes from keeping those blocks apart and from nothing else.

inline constinit SpinLock lock;
inline constinit std::uintptr_t base = 0;
inline constinit std::uintptr_t extent = 0;

// From the text of `apart_variable`.
void choose_stacks(const char* fingerprints);
bool is_chosen(std::uint32_t stack);

inline bool is_in_use() { return extent != 0; }
inline bool holds(const void* block) { return reinterpret_cast<std::uintptr_t>(block) - base < extent; }

// Null if the allocator must serve it after all.
void* allocate(std::size_t size, std::size_t align);
void release(void* block);
std::size_t usable_size(const void* block);

}  // namespace heapsoak::census::apart
