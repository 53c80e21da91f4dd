#pragma once

#include <array>
#include <cstdint>

// How glibc 2.27 to 2.44 lays out its heap on a 64-bit system. Nothing that is read in this form is trusted
// until it has been checked.
namespace heapsoak::glibc {

using Word = std::uint64_t;

inline constexpr Word alignment = 16;
inline constexpr Word smallest_chunk = 32;
// A further arena has heaps of this size, each at a multiple of it.
inline constexpr Word heap_size = Word{64} << 20;

struct Chunk {
  static constexpr Word follows_one_in_use = 1;
  static constexpr Word is_mapped = 2;
  static constexpr Word is_of_further_arena = 4;

  Word size_before = 0;  // if that one is free
  Word head = 0;
  Word next = 0;  // in its bin, if it is free; and otherwise the first word of its block
  Word previous = 0;

  Word size() const { return head & ~Word{7}; }
};

struct ArenaHeader {
  static constexpr std::uint32_t is_in_parts = 2;

  std::uint32_t lock = 0;
  std::uint32_t flags = 0;
};

// Up to 2.42 these lie between an arena's header and the rest of it.
struct FastBins {
  std::uint32_t has_chunks = 0;
  std::array<Word, 10> firsts{};
};

enum class Layout { with_fast_bins, without_fast_bins };

inline constexpr std::array layouts{Layout::with_fast_bins, Layout::without_fast_bins};

struct Arena {
  static constexpr std::size_t bin_count = 127;

  struct Bin {
    Word first = 0;
    Word last = 0;
  };

  Word top = 0;
  Word last_remainder = 0;
  std::array<Bin, bin_count> bins{};  // the unsorted one first; the last is never used
  std::array<std::uint32_t, 4> bin_map{};
  Word next = 0;
  Word next_free = 0;
  Word threads = 0;
  Word bytes = 0;
  Word most_bytes = 0;
};

// Where the parts of one arena lie.
struct ArenaPlace {
  Word address = 0;
  Layout layout = Layout::with_fast_bins;

  constexpr bool has_fast_bins() const { return layout == Layout::with_fast_bins; }
  constexpr Word fast_bins() const { return address + sizeof(ArenaHeader); }
  constexpr Word body() const { return fast_bins() + (has_fast_bins() ? sizeof(FastBins) : 0); }
  constexpr Word end() const { return body() + sizeof(Arena); }
  // A bin's list starts and ends at a chunk that is made up, so that the bin is its `next` and `previous`.
  constexpr Word head_of_bin(std::size_t bin) const { return body() + bin * sizeof(Arena::Bin); }
};

static_assert(ArenaPlace{0, Layout::with_fast_bins}.end() == 2200);
static_assert(ArenaPlace{0, Layout::without_fast_bins}.end() == 2112);

struct HeapInfo {
  Word arena = 0;
  Word previous = 0;
  Word bytes = 0;
  Word writable_bytes = 0;
};

// The middle of glibc's parameters, which is the same in every version.
struct MappingTotals {
  Word bytes = 0;
  Word most_bytes = 0;
  Word start_of_main_heap = 0;
  Word cache_bins = 0;
  Word largest_cached = 0;
};

}  // namespace heapsoak::glibc
