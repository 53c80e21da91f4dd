#pragma once

#include "inspect/memory_map.hpp"

// From glibc 2.42 on Linux 6.13, the guard below a thread's stack is a mark in the page tables. The memory
// map shows no trace of it, and the kernel joins neighbouring stacks into one area.
namespace heapsoak {

// How /proc/PID/pagemap shows such a guard.
enum class GuardSign { as_swapped_page, own_bit };

GuardSign guard_sign_of_kernel(std::string_view release);
GuardSign guard_sign_of_this_kernel();

// Gives the areas that start with such a guard the kind of a stack. `process` is its folder in /proc.
void mark_guarded_stacks(const fs::path& process, std::span<MemoryArea> areas,
                         GuardSign sign = guard_sign_of_this_kernel());

// With an area for each of those stacks. It looks at all of their pages, and is for a map that has no sizes.
std::vector<MemoryArea> with_stacks_apart(const fs::path& process, std::vector<MemoryArea> areas,
                                          GuardSign sign = guard_sign_of_this_kernel());

}  // namespace heapsoak
