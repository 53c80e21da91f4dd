#pragma once

#include <array>
#include <atomic>
#include <csignal>

#include <algorithm>
#include "base/address_range.hpp"
#include "base/clock.hpp"
#include "probe/mapping_table.hpp"

namespace heapsoak::census {

// What the census library keeps of every live block of a process. It is in private memory, so that a fork
// copies it, and `explain` reads it from outside. The program can write anything there, so none of it may be
// trusted.

inline constexpr const char* library_name = "libheapsoak-census.so";
inline constexpr const char* root_symbol = "heapsoak_census";
// It is "all" for a census, and "apart" for a rerun that keeps no table.
inline constexpr const char* mode_variable = "HEAPSOAK_CENSUS";
// The fingerprints of the stacks whose blocks get a heap of their own, in hexadecimal and between commas.
inline constexpr const char* apart_variable = "HEAPSOAK_APART";
inline constexpr std::size_t most_apart_stacks = 64;

// A worker allocates nothing between turns, so its first thread gets this when a purge is asked for. A
// program gets no signal, since a handler would make its calls fail with EINTR.
inline int purge_signal() { return SIGRTMAX - 7; }

// About 34 ms, so that a birth fits in 19 bits for almost five hours.
inline constexpr int tick_bits = 25;
inline constexpr std::uint32_t last_tick = (1U << 19) - 1;

constexpr std::uint32_t ticks_in(Duration time) {
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(time.count() >> tick_bits, 0, last_tick));
}
constexpr double seconds_in(double ticks) { return ticks * (1 << tick_bits) / 1e9; }

// Zeroed, it is empty.
struct Block {
  std::uint64_t eighth_of_address : 45;
  std::uint64_t birth : 19;  // in ticks since the library started
  std::uint64_t size : 44;
  std::uint64_t stack : 20;

  std::uintptr_t begin() const { return std::uintptr_t{eighth_of_address} * 8; }
  std::uintptr_t end() const { return begin() + size; }
};
static_assert(sizeof(Block) == 16);

// A hash table with linear probing.
struct alignas(64) Shard {
  SpinLock lock;
  std::uint32_t capacity = 0;
  std::uint32_t count = 0;
  Block* blocks = nullptr;
};

struct Stack {
  std::uint64_t fingerprint;  // the same in every run of a build
  // Innermost first, up to the first 0. A pattern's pool has one frame, which is its number from 1.
  std::array<std::uintptr_t, 31> frames;
};

// The stack that freed the largest block that a page has had.
struct HoleMaker {
  std::uint32_t stack : 20;
  std::uint32_t size_bits : 12;
};

// Of a fixed size, and resident only where it is used.
struct FixedTables {
  static constexpr std::size_t most_stacks = 1 << 18;
  static constexpr std::size_t hole_places = 1 << 20;

  static constexpr std::size_t hole_place(std::uintptr_t address) {
    return ((address >> 12) ^ (address >> 32) * 0x9E37) % hole_places;
  }

  std::array<HoleMaker, hole_places> hole_makers;
  std::array<Stack, most_stacks>
      stacks;  // the first is for those that found no room, or could not be unwound
  std::array<std::uint32_t, 2 * most_stacks> stack_index;
  std::array<std::atomic<std::uint64_t>, 1 << 19> steps;
};

enum class ExitStage : int { running, waiting, released };

// A reader finds it by its mark, among the library's data.
struct alignas(64) Root {
  static constexpr std::array<char, 16> own_mark{"heapsoak blocks"};

  std::array<char, 16> mark = own_mark;
  const Root* self = nullptr;  // null until the library's constructor has run
  Duration start{};
  pid_t forked_from = 0;
  std::uint32_t forked_at = 0;
  bool is_glibc = false;
  bool is_worker = false;
  // Each thread answers once, at its next request.
  std::atomic<bool> is_purge_asked{false};
  bool is_incomplete = false;  // a table could not grow
  AddressRange provider;       // the code that serves malloc, as in ServingAllocator
  AddressRange core;
  AddressRange own_extent;
  FixedTables* fixed = nullptr;
  std::uint32_t stack_count = 1;

  // A worker uses these three, and has the mappings itself.
  void* real_malloc = nullptr;
  const MappingTable* mappings = nullptr;
  void (*enter_pool)(std::uint32_t number) = nullptr;  // 0 for none

  // While a block or a table is being moved, the tables are not whole.
  alignas(64) std::atomic<int> moves{0};
  std::atomic<int> purges{0};
  // A process that exits waits for a last look, until the reader writes `released`.
  std::atomic<ExitStage> exit_stage{ExitStage::running};
  std::array<Shard, 64> shards{};
};

}  // namespace heapsoak::census
