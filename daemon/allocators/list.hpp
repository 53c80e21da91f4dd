#pragma once

#include "allocators/known_allocator.hpp"

// clang-format off
#define HEAPSOAK_EACH_ALLOCATOR(ROW) \
  ROW(glibc) \
  ROW(jemalloc) \
  ROW(mimalloc) \
  ROW(tcmalloc) \
  ROW(tbb)
// clang-format on

namespace heapsoak {

#define HEAPSOAK_DECLARE(name) extern const KnownAllocator name##_allocator;
#define HEAPSOAK_POINT_TO(name) &name##_allocator,

HEAPSOAK_EACH_ALLOCATOR(HEAPSOAK_DECLARE)

// In the order in which a run takes them.
inline constexpr std::array known_allocators{HEAPSOAK_EACH_ALLOCATOR(HEAPSOAK_POINT_TO)};

// Null if there is none of that name.
const KnownAllocator* find_known_allocator(std::string_view name);

}  // namespace heapsoak
