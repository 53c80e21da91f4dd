#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>

#include "base/address_range.hpp"

namespace heapsoak {

// Zeroed pages for the harness, or nullptr. The bare system call keeps them from every mmap hook.
inline void* map_harness_pages(std::size_t bytes, int more_flags) {
  const long address = ::syscall(SYS_mmap, nullptr, bytes, long{PROT_READ | PROT_WRITE},
                                 long{MAP_PRIVATE | MAP_ANONYMOUS | more_flags}, -1L, 0L);
  return address == -1 ? nullptr : reinterpret_cast<void*>(address);
}

}  // namespace heapsoak
