#pragma once

#include <algorithm>
#include "base/commit.hpp"
#include "base/machine.hpp"
#include "record/facts.hpp"
#include "record/finding.hpp"

// What a run needs to be held against earlier ones. It is stored with the run, so its reports need no other.
namespace heapsoak::gate {

inline Figure live_blocks_in(const Sample& counts) {
  if (!counts.allocations || !counts.frees) return {};
  return *counts.allocations - *counts.frees - counts.abandoned_blocks.value_or(0);
}

// The counts after a number of calls at which every counting process takes them.
struct CountMark {
  std::int64_t calls = 0;
  std::int64_t counted_calls = 0;  // those that were not skipped
  std::int64_t allocations = 0;
  std::int64_t bytes = 0;
  Figure live_blocks;  // that calls have left
  Figure live_bytes;   // with those of the set-up

  static CountMark of(const Sample& counts) {
    return {counts.calls(),
            counts.calls() - counts.skipped_calls,
            *counts.allocations - counts.skipped_allocations.value_or(0),
            *counts.allocated_bytes - counts.skipped_allocated_bytes.value_or(0),
            live_blocks_in(counts),
            counts.live_bytes};
  }
};

// Without the harness's bytes.
struct MemoryPoint {
  std::int64_t age = 0;
  std::int64_t resident = 0;
  std::int64_t peak = 0;
  Figure slack;  // held by the allocator, and not live
  Figure peak_live;
  Figure allocations;  // of a command, which tell how much work it has done
  Figure clean_pages;  // of a command, whose share of them moves with what else runs on the host
  Figure descriptors;  // of a command, which tell how many clients it has
};

// What a command has done for its load, where that can be seen.
struct Served {
  std::optional<double> replies_per_second;
  std::optional<double> bytes_per_second;
};

// A cell, as far as another run can be compared with it.
struct Profile {
  Settings terms;
  TriedAllocator allocator;
  KeptBuild code;
  std::optional<TriedAllocator> twin_build;
  std::vector<CountMark> counts;
  std::vector<MemoryPoint> memory;
  std::optional<double> median_seconds;
  std::optional<double> seconds_per_call;
  // Of a command:
  Figure peak;
  bool has_exited = false;
  Served served;
};

// The old build and the new, run against each other tonight. Ratios are the new one's time over the old
// one's.
struct Rerun {
  double ratio = 1;
  double low = 1;
  double high = 1;
  bool of_mean = false;        // and not of the median
  std::int64_t processes = 0;  // of each build
  bool is_confirmed = false;   // as slower, by further processes
  double old_seconds = 0;
  Figure resident_excess;
};

// Of a command's earlier nights, the one on which its load got through most work.
struct BusiestNight {
  double allocations_per_second = 0;
  double resident_bytes = 0;
};

// An earlier run's cell.
struct Reference {
  std::string run;  // its folder
  std::string started_at;
  bool is_anchor = false;  // the oldest that counts, against which small steps add up
  Machine host;
  Profile profile;
  double nightly_wander = 0;  // how far its resident size usually moves from one night to the next
  std::optional<BusiestNight> busiest_night;
  std::optional<Rerun> rerun;
  std::string not_rerun_because;
  bool rerun_has_failed = false;  // it was due, and did not come about
  // Counts that were taken again on this run's inputs: of tonight's build, if the inputs have changed, and of
  // both builds if this run has not stored what calls leave live.
  std::vector<CountMark> old_recounts;
  std::vector<CountMark> new_recounts;
  std::string not_recounted_because;
  std::optional<Commit> commit;
};

// A cell's figures of one night.
struct NightPoint {
  std::string workload;
  std::string allocator;
  Settings terms;
  bool has_figures = false;
  std::optional<double> allocations_per_call;
  Figure resident_bytes;
  std::optional<double> median_seconds;
  std::optional<double> time_ratio;
  std::optional<double> allocations_per_second;  // of a command
  std::optional<double> bytes_per_call;
};

// The little that a history reads of each of its runs.
struct Night {
  std::string started_at;
  std::string verdict;
  std::vector<NightPoint> cells;
  bool needs_acceptance = false;  // a regression was allowed, or not looked for
};

struct CellGate {
  std::string workload;
  std::string allocator;
  std::vector<Reference> references;  // the latest first; none if the cell is new
};

// From untimed reruns of a workload whose counts look too high.
struct Recount {
  double spread = 0;  // of allocations per call, between processes that made the same calls
  double live_blocks_spread = 0;
  double live_bytes_spread = 0;
  std::optional<std::vector<CountSite>> sites;
  std::optional<std::vector<CountSite>>
      live_sites;  // with the blocks that they leave live for their allocations
};

struct Gate {
  bool has_baseline = false;
  std::vector<CellGate> cells;
  std::map<std::string, Recount> recounts;  // by workload
  std::vector<std::string> notes;
  std::vector<Night> nights;  // the latest of the history, oldest first
};

// Null if there is none.
template <typename Cells>
auto* find_cell(Cells& cells, std::string_view workload, std::string_view allocator) {
  const auto found = std::ranges::find_if(
      cells, [&](const auto& each) { return each.workload == workload && each.allocator == allocator; });
  return found != cells.end() ? &*found : nullptr;
}

}  // namespace heapsoak::gate
