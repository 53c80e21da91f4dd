#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

// Where a recorded process writes its requests, in one order for all threads, and the recorder takes them. It
// is a file in memory, so it outlasts a kill. Zeroed memory is an empty ring.
//
// A free is entered before the allocator sees it, and an allocation after. So whichever threads are involved,
// an address is freed before it is allocated again.
namespace heapsoak::probe {

// Holds a token.
inline constexpr const char* record_variable = "HEAPSOAK_RECORD";

enum class Deed : std::uint8_t {
  malloc,
  calloc,
  aligned,
  free,
  // A realloc is `depart` with the old address, and then `arrive` with the new one, or `stay` if it failed.
  depart,
  arrive,
  stay,
  thread_end,
};

// An entry's last word, which is written last.
struct Tag {
  std::uint8_t lap;  // of the ring, from 1: it tells that the entry is whole
  Deed deed;
  std::uint8_t alignment_bits;
  std::uint8_t thread_has_ended;  // its last destructor has run
  std::uint32_t thread;
};

struct RingEntry {
  std::uint64_t address;
  std::uint64_t size;
  std::atomic<std::uint64_t> tag;
};

// Its entries follow.
struct Ring {
  static constexpr unsigned most_bits = 17;

  // For the most entries that fit, which are a power of two. 0 if that is too few.
  static constexpr unsigned bits_within(std::size_t bytes) {
    unsigned bits = most_bits;
    while (bits > 0 && bytes_with(bits) > bytes) --bits;
    return bits;
  }
  static constexpr std::size_t bytes_with(unsigned bits) {
    return sizeof(Ring) + (sizeof(RingEntry) << bits);
  }
  static constexpr std::uint8_t lap_of(std::uint64_t index, unsigned bits) {
    return static_cast<std::uint8_t>((index >> bits) + 1);
  }

  RingEntry& entry(std::uint64_t index, unsigned bits) {
    return reinterpret_cast<RingEntry*>(this + 1)[index & ((std::uint64_t{1} << bits) - 1)];
  }

  alignas(64) std::atomic<std::uint64_t> claimed;
  alignas(64) std::atomic<std::uint64_t> taken;
  std::atomic<std::uint32_t> is_closed;  // the recorder wants no more
  std::atomic<std::uint32_t> is_exiting;
  std::array<char, 32> program;
};

}  // namespace heapsoak::probe
