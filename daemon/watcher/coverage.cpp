#include "watcher/coverage.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace heapsoak {

void Coverage::add(const std::string& why_uncounted, std::int64_t bytes, Duration time) {
  constexpr std::size_t most_causes = 8;
  const bool has_room =
      why_uncounted.empty() || weights_.size() < most_causes || weights_.contains(why_uncounted);
  weights_[has_room ? why_uncounted : "the probe is missing from further processes"] +=
      static_cast<double>(bytes) * to_seconds(time);
}

void Coverage::describe(ProgramState& state) const {
  double total = 0;
  double uncounted = 0;
  std::pair<double, std::string> heaviest;
  for (const auto& [cause, weight] : weights_) {
    total += weight;
    if (cause.empty()) continue;
    uncounted += weight;
    heaviest = std::max(heaviest, {weight, cause});
  }
  if (!heaviest.second.empty() && 2 * uncounted >= total) state.uncounted_because = heaviest.second;
  for (const auto& [cause, weight] : weights_) {
    if (cause.empty() || cause == state.uncounted_because) continue;
    state.notes.push_back(
        fmt::format("Not every process is counted, or runs on this cell's allocator: {}. "
                    "Its memory is shown as outside the allocator.",
                    cause));
  }
}

}  // namespace heapsoak
