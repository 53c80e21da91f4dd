#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/sample.hpp"
#include "base/shared_page.hpp"
#include "base/site_kind.hpp"
#include "probe/activity.hpp"
#include "probe/crashed_children.hpp"
#include "probe/mapping_table.hpp"
#include "probe/runtime_report.hpp"
#include "probe/sampled_blocks.hpp"
#include "probe/shared_statistics.hpp"
#include "probe/token.hpp"

// All that the counting library knows of one process. It is a file in memory, which the process sends to
// whoever watches it, so the figures outlast an exec or a crash. Zeroed memory is a valid, empty region.
namespace heapsoak::probe {

// The variable that asks for the region: a letter for the Purpose, one for the clock, and a token.
inline constexpr const char* request_variable = "HEAPSOAK_PROBE";
inline constexpr std::size_t request_length = 2 + 2 * token_half;
inline constexpr const char* region_name = "heapsoak-probe";

enum class Purpose : char {
  counts = 0,    // a worker that reads its own counts
  twin = 't',    // stacks, of this process alone
  tally = 'a',   // the stack of every allocation: its `live_bytes` count them, and its `variance` their bytes
  census = 'l',  // the same of the live blocks alone
  program = 'p',
  program_without_stacks = 'q',
};

constexpr bool is_program(Purpose purpose) {
  return purpose == Purpose::program || purpose == Purpose::program_without_stacks;
}

// One thread's counts, so that recording one takes no lock. A later thread takes over a dead one's.
struct alignas(64) Account {
  SharedCounter requested_bytes;
  SharedCounter frees;
  std::atomic<std::int64_t> unsettled_bytes;  // live bytes that settled_bytes does not have yet
  // Passing one of these three leaves the fast path.
  std::int64_t unsettled_ceiling;
  std::uint64_t next_sample_at;  // in requested bytes
  std::int64_t calls_until_timed;
  std::atomic<std::int64_t> peak_live_bytes;
  std::uint64_t last_size;  // to take its count back, should the request fail

  std::array<SharedCounter, size_class_count> sizes;

  SharedCounter aligned_allocations;
  int owner;          // a thread's id
  bool is_gap_blank;  // next_sample_at is only where another gap is drawn
  std::uint64_t random;
  std::uint64_t sample_interval;
  std::uint64_t affordable_interval;
  std::uint64_t last_sample_at;
  Duration last_sample_time;
};

// A library's number in the top byte, and an address in its file below.
using Frame = std::uint64_t;
inline constexpr int frame_library_shift = 56;
inline constexpr Frame frame_address_mask = (Frame{1} << frame_library_shift) - 1;

inline constexpr std::size_t most_frames = 48;
using Frames = std::array<Frame, most_frames>;  // innermost first, up to the first 0

// A stack's key is never 0, and tells what the stack makes.
constexpr std::uint64_t stack_key(std::uint64_t hash, SiteKind kind) {
  return hash << 3 | static_cast<std::uint64_t>(kind) << 1 | 1;
}
constexpr SiteKind kind_of_stack(std::uint64_t key) { return static_cast<SiteKind>(key >> 1 & 3); }

struct StackTotals {
  std::atomic<std::uint64_t> key;  // the same in every process; 0 while the slot is empty or being written
  std::atomic<std::int64_t> live_bytes;
  std::atomic<double> live_blocks;
  std::atomic<double> variance;
  std::atomic<double> freed_variance;  // of all the blocks that it has lost
};

struct CodeFile {
  std::uint64_t key;  // 0 for an empty slot
  std::uint8_t build_id_size;
  std::array<std::uint8_t, 32> build_id;
  std::array<char, 983> path;
};

// Known once the library's constructor has run.
struct Identity {
  std::uint64_t family;  // kept by a fork, and not by an exec
  bool is_bypassed;      // the program has a malloc of its own, which cannot be counted
  bool has_built_in;     // an allocator in the program is counted, beside any that serves malloc
  bool knows_usable_sizes;
  bool is_glibc;
  std::array<char, 1024> provider_path;
  AddressRange provider;  // the code that serves malloc, as in ServingAllocator
  AddressRange core;
  AddressRange core_data;
  AddressRange own_extent;
};

// A watcher writes this, and takes the low point. The process answers at an allocation that is sampled or
// timed.
struct PurgeRequest {
  enum class Stage : int { none, asked, begun, done };

  mutable std::atomic<Stage> stage;
  Figure returned_bytes;
};

// A block has passed between the allocator that serves malloc and the one that the program has by itself.
struct Crossing {
  enum class Way : int { none, deep_binding, early_mallocx };

  std::atomic<Way> way;
  std::atomic<int> calls_under_way;  // that were given such a block
};

struct Region {
  static constexpr std::size_t most_accounts = 16384;
  static constexpr std::size_t most_stacks = 4096;
  static constexpr std::size_t most_code_files = 256;

  Identity identity;
  pid_t pid;
  std::int64_t inherited_bytes;  // live at the fork

  alignas(64) std::atomic<std::int64_t> settled_bytes;
  LowPoint low_point;
  alignas(64) std::atomic<std::size_t> account_count;
  SpinLock account_lock;

  SharedStatistics statistics;

  std::atomic<std::uint64_t> malloc_ticks;
  std::array<std::atomic<std::uint64_t>, latency_bucket_count> malloc_latency;

  ReapedChildren<CrashedChild> crashed_children;
  ReapedChildren<FailedChild> failed_children;
  Activity activity;
  PurgeRequest purge;
  Crossing crossing;
  RuntimeReport runtime;

  SpinLock sample_lock;
  // What the sampled blocks stood for whose addresses were handed out again, though no free was seen.
  std::atomic<std::int64_t> freed_unseen_bytes;
  // A bit for each slot that has had a stack. In shared memory even a read makes a page real.
  std::array<std::atomic<std::uint64_t>, most_stacks / 64> used_stacks;
  std::array<StackTotals, most_stacks> stacks;  // the first is for those that found no room
  std::array<Frames, most_stacks> frames;
  std::array<CodeFile, most_code_files> code_files;  // the first is unused
  SampledBlocks sampled;
  SampledBlocks sampled_holdings;  // descriptors and mappings

  MappingTable mappings;
  std::array<Account, most_accounts> accounts;

  std::span<const Account> open_accounts() const {
    return {accounts.data(), std::min(account_count.load(std::memory_order_acquire), most_accounts)};
  }

  void mark_stack_used(std::size_t slot) { used_stacks[slot / 64] |= std::uint64_t{1} << slot % 64; }
};

static_assert(sizeof(Region) < 13 * mib, "with the library's own data, the probe stays under 16 MiB");

inline std::int64_t live_bytes_in(const Region& region) {
  std::int64_t live = region.settled_bytes.load(std::memory_order_relaxed);
  for (const Account& each : region.open_accounts())
    live += each.unsettled_bytes.load(std::memory_order_relaxed);
  return live;
}

}  // namespace heapsoak::probe
