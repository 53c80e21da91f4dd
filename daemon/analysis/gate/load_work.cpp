#include "analysis/gate/load_work.hpp"

#include <algorithm>

#include "analysis/trend/detector.hpp"

namespace heapsoak::gate {
namespace {

using Curve = std::vector<Point>;

// A program that hardly allocates tells nothing of its work.
constexpr double least_telling_allocations = 100;
// Of a rise. If this much of it is there at equal work, more work is not its cause.
constexpr double share_at_equal_work = 0.6;

// `curve` must not be empty.
double value_on(const Curve& curve, double time) {
  const auto after = std::ranges::find_if(curve, [&](const Point& each) { return each.time >= time; });
  if (after == curve.end()) return curve.back().value;
  if (after == curve.begin()) return after->value;
  const Point& before = *(after - 1);
  return before.value + (after->value - before.value) * (time - before.time) / (after->time - before.time);
}

// A run's curves, with its work counted from the load's start.
struct WorkCurves {
  explicit WorkCurves(const Profile& profile) {
    std::optional<double> at_start;
    for (const MemoryPoint& point : profile.memory) {
      if (!point.allocations) continue;
      if (!at_start) at_start = point.allocations.number();
      const double work = *point.allocations.number() - *at_start;
      work_by_age.push_back({static_cast<double>(point.age), work});
      size_by_work.push_back({work, static_cast<double>(point.resident)});
      work_by_size.push_back({static_cast<double>(point.resident), work});
    }
  }

  Curve work_by_age;
  Curve size_by_work;
  Curve work_by_size;  // read at the first time that it reaches a size
};

}  // namespace

std::optional<double> work_that_could_explain(const Profile& before, const Profile& now, std::int64_t last_ms,
                                              double factor, double tolerated_share) {
  const WorkCurves old_run(before);
  const WorkCurves new_run(now);
  if (old_run.work_by_age.empty() || new_run.work_by_age.empty()) return std::nullopt;
  const auto last = static_cast<double>(last_ms);
  const auto ratio_since = [&](double age) {
    const auto work_of = [&](const WorkCurves& run) {
      return std::max(least_telling_allocations,
                      value_on(run.work_by_age, last) - value_on(run.work_by_age, age));
    };
    return work_of(new_run) / work_of(old_run);
  };
  // Memory may follow all the work so far, or its present pace.
  const double more_work = std::max(ratio_since(0), ratio_since(last / 2));
  if (factor / more_work > 1 + tolerated_share / 2) return std::nullopt;
  // Halfway through filling, a size that follows the work is still the same at the same work.
  const double final_size = value_on(old_run.size_by_work, value_on(old_run.work_by_age, last));
  const double halfway = (old_run.size_by_work.front().value + final_size) / 2;
  const double factor_at_equal_work =
      value_on(new_run.size_by_work, value_on(old_run.work_by_size, halfway)) / halfway;
  if (factor_at_equal_work - 1 >= share_at_equal_work * (factor - 1)) return std::nullopt;
  return more_work;
}

bool did_as_much_with_less(const BusiestNight& earlier, const NightPoint& tonight, double tolerated_share) {
  if (!tonight.allocations_per_second || !tonight.resident_bytes) return false;
  const double factor = *tonight.resident_bytes.number() / earlier.resident_bytes;
  const double more_work = *tonight.allocations_per_second / earlier.allocations_per_second;
  return factor > 1 + tolerated_share && factor / more_work > 1 + tolerated_share / 2;
}

}  // namespace heapsoak::gate
