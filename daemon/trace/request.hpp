#pragma once

#include <cstdint>

namespace heapsoak::trace {

enum class RequestKind : std::uint8_t {
  malloc,
  calloc,
  aligned,
  realloc,
  free,
  rename,  // the block at `old_address` goes by `address` from now on
  thread_end,
};

// Stands for whichever thread made the request before.
inline constexpr std::uint64_t any_thread = ~std::uint64_t{0};

// What a program asked of its allocator, and got. A null address is a failure, or nothing to free.
struct Request {
  RequestKind kind = RequestKind::malloc;
  std::uint8_t alignment_bits = 0;
  std::uint64_t thread = 0;
  std::uint64_t address = 0;
  std::uint64_t old_address = 0;
  std::uint64_t size = 0;
};

}  // namespace heapsoak::trace
