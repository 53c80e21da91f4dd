#pragma once

#include <atomic>

// A program's seccomp filter may kill it for a system call that only the probe makes. So each filter is read
// as it is installed, and the probe gives up what it forbids.
namespace heapsoak::probe::sandbox {

enum Need : unsigned {
  handover = 1,      // sharing pages with the watcher
  own_pages = 2,     // mapping pages, and knowing which process and thread this is
  sampling = 4,      // stacks, times and the allocator's statistics
  dead_threads = 8,  // asking whether a thread still lives
  no_filter = 16     // a purge, which may make any call
};

inline constinit std::atomic<unsigned> forbidden{0};

inline bool allows(unsigned needs) { return (forbidden.load(std::memory_order_relaxed) & needs) == 0; }

}  // namespace heapsoak::probe::sandbox
