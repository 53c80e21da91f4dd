#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "base/units.hpp"

// A compiled pattern: flat tables without pointers, which config/ writes and the engine runs.
namespace heapsoak::pattern {

// Together these keep the engine's fixed memory under 1 MiB.
inline constexpr std::size_t most_pools = 32;
inline constexpr std::size_t most_steps = 512;
inline constexpr std::size_t most_phases = 256;
inline constexpr std::size_t most_size_buckets = 12'000;

inline constexpr std::uint64_t unbounded = std::numeric_limits<std::uint64_t>::max();
inline constexpr std::uint32_t no_thread = std::numeric_limits<std::uint32_t>::max();

enum class Source : std::uint8_t { malloc, calloc, mmap };
enum class Touch : std::uint8_t { pages, byte, none };
enum class Pick : std::uint8_t { random, oldest, newest };
enum class Verb : std::uint8_t { alloc, free, replace, fill, grow, idle, purge, group };

// Both ends are included.
// A daemon compares packed programs to see what a reload changes, so no byte may be left undefined.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"

struct SizeRange {
  std::uint64_t least = 0;
  std::uint64_t most = 0;
};

// One column of an alias table. It gives its own range if a random number is at most `threshold`.
struct SizeBucket {
  SizeRange range;
  std::uint64_t threshold = unbounded;
  std::uint32_t alias = 0;  // counted from the pool's first bucket
  std::uint32_t unused = 0;
};

struct PoolSpec {
  std::array<char, 64> name{};
  std::uint64_t most_blocks = 0;
  std::uint64_t most_bytes = unbounded;
  std::uint64_t align = 0;  // 0 for none
  std::uint32_t first_bucket = 0;
  std::uint32_t bucket_count = 0;
  Source source = Source::malloc;
  Touch touch = Touch::pages;
  bool prefill = true;
  // A pool pays for these only if one of its steps needs them.
  bool keeps_order = false;
  bool keeps_sizes = false;
  std::array<char, 3> unused{};
};

// A group's steps follow it in the table.
struct Step {
  Verb verb = Verb::group;
  Pick pick = Pick::random;
  bool timed = true;
  bool unused = false;
  std::uint32_t next = 0;  // the step after this one and all that it holds
  std::uint32_t pool = 0;
  std::uint32_t thread_group = no_thread;

  std::uint64_t every = 1;
  std::uint64_t chance = unbounded;  // it runs if a random number is at most this

  // A step ends at whichever of these it meets first.
  std::uint64_t times = 1;
  std::uint64_t bytes = unbounded;
  std::uint64_t keep = 0;

  double grow_by_share = 0;
  std::uint64_t grow_by_bytes = 0;
  std::uint64_t grow_up_to = 0;
  Duration idle{};
};

struct Phase {
  std::uint32_t first_step = 0;
  std::uint32_t end_step = 0;
  std::uint64_t calls = 1;
  std::uint64_t times = 1;
  double scale = 1;
  double growth = 1;  // of the scale, from one time to the next
  bool once = false;
  std::array<char, 7> unused{};
};

struct ThreadGroup {
  std::uint32_t count = 1;
  bool exits = false;  // then each turn gets a new thread
  std::array<char, 3> unused{};
};

#pragma GCC diagnostic pop

template <template <typename> typename List>
struct Tables {
  List<PoolSpec> pools;
  List<SizeBucket> buckets;
  List<Step> steps;
  List<Phase> phases;
  List<ThreadGroup> thread_groups;

  template <typename Self, typename Visit>
  static void each_table(Self& self, Visit visit) {
    visit(self.pools);
    visit(self.buckets);
    visit(self.steps);
    visit(self.phases);
    visit(self.thread_groups);
  }
};

template <typename Item>
using OwnedList = std::vector<Item>;
template <typename Item>
using ViewedList = std::span<const Item>;

using Program = Tables<OwnedList>;
using ProgramView = Tables<ViewedList>;

// The form in which a program goes to a worker.
std::string pack(const Program& program);
// `packed` is aligned to 8 bytes, and outlives the view. This does not allocate.
ProgramView unpack(const void* packed);

// A size times a phase's scale. Only 0 gives 0.
std::uint64_t scaled(std::uint64_t size, double scale);

}  // namespace heapsoak::pattern
