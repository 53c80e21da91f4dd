#include "analysis/memory/outlook.hpp"

#include <algorithm>

#include "analysis/trend/forecast.hpp"
#include "base/units.hpp"

namespace heapsoak {

void add_outlook(Finding& finding, const CellRecord& cell, const Rise& rise, double resident_bytes,
                 double ages_per_second) {
  const std::optional<Forecast> forecast = Forecast::of(rise.series, rise.work);
  const double own_room = std::max(0.0, rise.own_limit.value_or(HUGE_VAL) - rise.series.back().value);
  const double most = rise.most_further_bytes.value_or(HUGE_VAL);
  const bool is_straight = !forecast || forecast->is_straight();
  if (forecast && most > 0) {
    const auto resident = [&, present = forecast->present_value()](double value) {
      return resident_bytes + std::clamp(value - present, 0.0, std::min(most, own_room));
    };
    for (int factor = 1; factor <= forecast_factor; ++factor) {
      const double age = factor * rise.series.back().time;
      const Estimate later = forecast->at(age);
      finding.forecast.push_back({.seconds = age / ages_per_second,
                                  .calls = cell.workload.has_calls() ? std::optional(age) : std::nullopt,
                                  .likely = resident(later.likely),
                                  .low = resident(later.low),
                                  .high = resident(later.high)});
    }
    finding.growth->is_curved = !is_straight;
  }
  const auto limit = static_cast<double>(memory_limit_of(cell));
  const double room = std::min(own_room, std::max(0.0, limit - resident_bytes));
  const std::optional<double> wait =
      is_straight ? room / rise.slope : forecast->time_to_reach(forecast->present_value() + room);
  if (!wait || most < room) return;
  finding.seconds_to_limit = *wait / ages_per_second;
  const std::optional<ProcessEnd>& end = cell.process.state.end;
  if (room == 0 || (end && end->kind == EndKind::memory_limit)) return;
  finding.growth->is_runtimes_limit = room == own_room;
  finding.growth->limit = room == own_room ? rise.own_limit : limit;
}

}  // namespace heapsoak
