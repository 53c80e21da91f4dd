#pragma once

#include <cmath>

#include "record/timings.hpp"

// Heats that never ran. A tick is a nanosecond.
namespace heapsoak::test {

// A process whose turns have these medians. Each has 101 calls, spread over a tenth either way.
inline compare::HeatProcess process_with_turns(const std::vector<double>& medians) {
  compare::HeatProcess process;
  std::map<std::uint64_t, std::uint64_t> all;
  for (const double median : medians) {
    std::map<std::uint64_t, std::uint64_t> own;
    Histogram& turn = process.turns.emplace_back();
    for (int step = -50; step <= 50; ++step) {
      const auto ticks = static_cast<std::uint64_t>(std::llround(median * (1 + step / 500.0)));
      ++own[latency_bucket(ticks)];
      ++all[latency_bucket(ticks)];
      turn.total_ticks += ticks;
    }
    for (const auto& [bucket, count] : own) turn.buckets.push_back({bucket, count});
    process.last.latency.total_ticks += turn.total_ticks;
    process.last.latest.age += 101;
  }
  for (const auto& [bucket, count] : all) process.last.latency.buckets.push_back({bucket, count});
  return process;
}

// A process for each median, with one turn.
inline compare::Heats heats_of(const std::vector<double>& medians) {
  compare::Heats heats;
  for (const double median : medians) heats.push_back(process_with_turns({median}));
  return heats;
}

}  // namespace heapsoak::test
