#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/run_record.hpp"

namespace heapsoak::explain {

// What `explain` has found in one cell. Frames are innermost first.

// A site whose blocks keep otherwise empty memory resident.
struct Pin {
  std::vector<std::string> frames;
  std::int64_t live_bytes = 0;
  std::int64_t live_blocks = 0;
  std::int64_t pinned_bytes = 0;
  double mean_age_seconds = 0;
  // The resident size in reruns as it is, and with these blocks kept apart. Unknown without such reruns.
  Figure usual_bytes;
  Figure apart_bytes;
  bool confirmed = false;
  bool is_undecided = false;  // the reruns neither show a gain nor rule it out

  Figure saved_bytes() const {
    return usual_bytes && apart_bytes ? Figure(*usual_bytes - *apart_bytes) : Figure();
  }
};

// A site whose freed blocks have left resident memory empty.
struct Hole {
  std::vector<std::string> frames;
  std::int64_t bytes = 0;
};

// A site whose live bytes grow, or that has lost some.
struct Leak {
  std::vector<std::string> frames;
  std::int64_t growth_bytes = 0;  // in the later half of the run
  std::int64_t live_bytes = 0;
  Figure lost_bytes;  // that nothing points to; unknown if the process could not be scanned, and for a script
  std::string held_by;  // empty if it is not known, or all are plainly lost
  std::string source;   // "census", or the profiler of a runtime
};

// The allocator's resident pages in order of address, some to a square.
struct HeapPicture {
  static constexpr char no_site = '.';
  static constexpr char other_site = '?';
  static constexpr int fullest = 4;

  double seconds = 0;
  std::int64_t bytes_of_square = 0;
  std::int64_t resident_bytes = 0;
  std::string sites;  // for each square, a digit that is a place in `pictured_sites`, or one of the two above
  std::string fullness;  // and a digit: from 0 for empty and 1 for under a tenth, up to `fullest`
};

struct Explanation {
  std::string workload;
  std::string allocator;
  double seconds = 0;  // of the census
  Figure live_blocks;
  Figure live_bytes;
  Figure census_bytes;  // of its tables of blocks
  Figure lost_bytes;
  Figure waste_bytes;
  Figure purgeable_bytes;
  std::vector<Pin> pins;
  std::vector<Hole> holes;
  std::vector<Leak> leaks;
  // What a program that went on running has lost in the later half of the census.
  std::int64_t lately_lost_bytes = 0;
  // What a runtime's heap has gained, if it rose at a steady pace from each forced collection to the next.
  std::int64_t steady_heap_gain_bytes = 0;
  std::vector<std::vector<std::string>> pictured_sites;
  std::vector<HeapPicture> pictures;
  std::vector<std::string> notes;
  bool is_interrupted = false;
  std::optional<ProcessEnd> failure;  // of a run after the soak, of the program as it stands

  bool has_looked() const { return live_blocks || !leaks.empty() || (seconds > 0 && notes.empty()); }
  // Null unless the first has grown by more than a program gains as it sets things up.
  const Leak* growing_site() const {
    return !leaks.empty() && leaks.front().growth_bytes >= std::int64_t{32 * kib} ? &leaks.front() : nullptr;
  }
};

using Explanations = std::vector<Explanation>;

}  // namespace heapsoak::explain
