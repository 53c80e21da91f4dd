#pragma once

#include <atomic>

// A program's own allocator is the one that would serve its malloc without heapsoak: glibc, or a jemalloc
// that it links. Some code still reaches it when another serves malloc. A block that passes from one to the
// other is noted in the region, as the evidence that a crash is not the program's fault.
namespace heapsoak::probe::own_allocator {

// While it may hold blocks, every request takes the general way.
inline constinit std::atomic<bool> is_in_use{false};

// At the first request, which may come before any constructor. The thread must be aside.
void watch();
// In the probe's constructor, once it is known whether mallocx and its kin still lead to jemalloc.
void settle(bool is_jemalloc_mended);

// Before and after the serving allocator is given a block.
void check_departure(const void* block);
void note_return();

}  // namespace heapsoak::probe::own_allocator
