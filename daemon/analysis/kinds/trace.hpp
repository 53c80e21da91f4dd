#pragma once

#include "analysis/result.hpp"

// What is particular to a cell that replays a trace. For any other cell, these say nothing.
namespace heapsoak {

struct ReplayProgress {
  double laps = 0;
  std::optional<double> recorded_seconds;  // unknown if the trace has no times
};

ReplayProgress progress_of(const TracePlan& trace, std::int64_t calls);

// Memory swings with every lap, so only their ends can be compared. The first lap has no leftovers yet.
std::vector<Sample> samples_at_lap_ends(std::int64_t lap, std::span<const Sample> samples);

// Why there are too few of those to judge, or else empty.
std::string doubt_about_laps(std::int64_t lap, std::span<const Sample> lap_ends, std::int64_t calls);

// Live bytes inside the recording, which are the same under every allocator and never a finding.
void judge_recording(const CellRecord& cell, TrendJudgement& judgement);

// A replay leaves out the program's own work, so its ratios overstate what the program gains.
std::optional<std::string> gain_of_program(const WorkloadPlan& workload, double saved_per_call);

// How much the replay stands for, and what it cannot show.
std::vector<std::string> notes_on_replay(const CellRecord& cell);

}  // namespace heapsoak
