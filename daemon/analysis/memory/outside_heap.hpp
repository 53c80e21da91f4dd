#pragma once

#include "analysis/memory/memory_series.hpp"
#include "analysis/result.hpp"

namespace heapsoak {

// Growth in one part of the memory that the allocator does not hold.
struct OutsideGrowth {
  std::string_view part;  // empty for a run that was stored without its parts
  std::string_view subject;
  Series series;
  TrendResult rise;
  std::string remark;                        // further sentences, each after a space
  std::optional<double> most_further_bytes;  // that it can add to the resident size, if that is known
};

// Gives the part that rises fastest, if any does. Less than `least_bytes` is no rise. What is not known yet
// goes into the doubts, and what rises harmlessly into the notes.
std::optional<OutsideGrowth> find_growth_outside_heap(const CellRecord& cell, const MemorySeries& series,
                                                      double least_bytes, Judgement& judgement);

// A JVM touches its heap bit by bit whatever it keeps, so only what is left after collections tells.
inline bool is_judged_by_collections(const CellRecord& cell) {
  const std::optional<ProgramState>& program = cell.process.state.program;
  // A run that was stored without its parts has no counters either.
  return program && program->runtime == "jvm" && !cell.process.state.holdings.resources.empty();
}

}  // namespace heapsoak
