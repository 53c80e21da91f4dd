#include "analysis/time/warm_up.hpp"

namespace heapsoak {
namespace {

// Identical work can take half as long again on a busy machine.
constexpr double cold_time_factor = 1.5;
constexpr double cold_fault_factor = 4;
// Fewer faults than this, or than this share of those before, are a settled heap's odd page.
constexpr double least_cold_faults = 4;
constexpr double least_share_of_faults = 0.02;

// The calls between two checkpoints.
struct Stretch {
  Stretch(const LatencyCheckpoint& from, const LatencyCheckpoint& to)
      : calls(static_cast<double>(to.calls - from.calls)),
        faults(static_cast<double>(to.faults - from.faults)),
        mean_ticks(to.latency.since(from.latency).mean()) {}

  double calls;
  double faults;
  std::optional<double> mean_ticks;
};

}  // namespace

const LatencyCheckpoint* find_warm_up_end(std::span<const LatencyCheckpoint> checkpoints,
                                          const LatencyCheckpoint& now, std::int64_t cold_until) {
  const auto too_late = [&](const LatencyCheckpoint& point) {
    return point.calls > now.calls / 2 || point.latency.count() >= now.latency.count();
  };
  while (!checkpoints.empty() && too_late(checkpoints.back()))
    checkpoints = checkpoints.first(checkpoints.size() - 1);
  if (checkpoints.empty()) return nullptr;
  const Stretch settled(checkpoints.back(), now);
  const LatencyCheckpoint start;
  const LatencyCheckpoint* end = nullptr;
  const LatencyCheckpoint* previous = &start;
  for (const LatencyCheckpoint& point : checkpoints) {
    const Stretch stretch(*previous, point);
    const bool grows = stretch.faults >= std::max(least_cold_faults, least_share_of_faults *
                                                                         static_cast<double>(point.faults)) &&
                       stretch.faults / stretch.calls > cold_fault_factor * settled.faults / settled.calls;
    // Slow calls are cold only in an unbroken row from the start. Later ones are the workload's own tail.
    const bool follows_cold = previous == (end != nullptr ? end : &start);
    const bool slow = stretch.mean_ticks > cold_time_factor * settled.mean_ticks.value_or(0);
    const bool known_cold = previous->calls < cold_until && cold_until <= checkpoints.back().calls;
    if (grows || known_cold || (slow && follows_cold)) end = &point;
    previous = &point;
  }
  return end;
}

}  // namespace heapsoak
