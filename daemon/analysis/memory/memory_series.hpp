#pragma once

#include "analysis/trend/detector.hpp"
#include "record/run_record.hpp"

namespace heapsoak {

using Series = std::vector<Point>;

// A cell's memory by call number. A series is empty if the cell has no such figure.
struct MemorySeries {
  Series resident;  // with what is swapped out, and without the changes of `files` and `shared`
  Series held;      // by the allocator
  Series outside;   // neither the allocator's nor the harness's, and also without those changes
  Series stacks;
  Series files;
  Series shared;  // mapped or not
  Series unmapped_shared;
  Series shared_capacity;
  Series fork_shared;
  Series swapped;
  Series runtime_room;
  Series active;  // in pages that hold a live block, if the allocator tells
  Series live;
  Series lowest_live;  // since the point before
  Series live_blocks;
  Series peak_live;
  Series held_where_counted;
  Series frees;
};

// Over the calls of `samples`, with the counts from `counting` over the same calls.
MemorySeries memory_series(std::span<const Sample> samples, std::span<const Sample> counting);

// The same, without the glances between a watcher's looks. A size whose parts are not known could rise for a
// cause that would excuse it.
MemorySeries watched_memory_series(std::span<const Sample> samples, std::span<const Sample> counting);

// The same, with the touched part of a Wasm cell's linear memory in place of its size.
MemorySeries touched_memory_series(std::span<const Sample> samples, std::span<const Sample> counting);

// Those of a cell's `samples` that may be evidence of growth.
std::span<const Sample> after_warm_up(const CellRecord& cell, std::span<const Sample> samples);

inline double gain_of(const Series& series) {
  return series.empty() ? 0 : series.back().value - series.front().value;
}

// From the samples that have the figure.
Series series_of_figure(std::span<const Sample> samples, Figure Sample::*figure);

// `series` less `factor` times `other`, as far as `other` reaches.
Series less_multiple_of(const Series& series, double factor, const Series& other);

// `series` as it would be if `part` of it had always had its last value. Where that begins late or ends
// early, it is taken as level beyond.
Series held_at_last_value(const Series& series, const Series& part);

// True if the series' low points climb through its last three quarters, and hardly ever fall back.
// Chance does not do that to a figure that is exact.
bool floor_climbs(const Series& series);

// Given a rise in steps: true if the room that a step made was being touched bit by bit before the last
// step, and is not any more. `held` is the allocator's resident memory.
bool filling_has_stopped(const TrendResult& steps, const Series& held);

}  // namespace heapsoak
