#include "analysis/gate/load_work.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/trend/detector.hpp"
#include "base/median.hpp"

namespace heapsoak::gate {
namespace {

using Curve = std::vector<Point>;

// A program that hardly allocates tells nothing of its work.
constexpr double least_telling_allocations = 100;
// Of a rise. If this much of it is there at equal work, more work is not its cause.
constexpr double share_at_equal_work = 0.6;
// Of a run. With a later first sample, it may have filled unseen.
constexpr double most_unseen_share = 0.05;
// A program has a few for itself, and some of those come and go.
constexpr double least_telling_descriptors = 8;
constexpr double wander_of_paced_load = 0.05;

// `curve` must not be empty.
double value_on(const Curve& curve, double time) {
  const auto after = std::ranges::find_if(curve, [&](const Point& each) { return each.time >= time; });
  if (after == curve.end()) return curve.back().value;
  if (after == curve.begin()) return after->value;
  const Point& before = *(after - 1);
  return before.value + (after->value - before.value) * (time - before.time) / (after->time - before.time);
}

// Its first sample can come a while after the load's start.
double allocations_before_load(const Curve& by_age) {
  const Point& first = by_age.front();
  const double pace = (by_age.back().value - first.value) / std::max(by_age.back().time - first.time, 1.0);
  return std::max(0.0, first.value - pace * first.time);
}

// A run's curves, with its work counted from the load's start.
struct WorkCurves {
  explicit WorkCurves(const Profile& profile) {
    for (const MemoryPoint& point : profile.memory) {
      if (!point.allocations) continue;
      work_by_age.push_back({static_cast<double>(point.age), *point.allocations.number()});
      size_by_work.push_back({*point.allocations.number(), static_cast<double>(point.resident)});
    }
    if (work_by_age.empty()) return;
    const double before_load = allocations_before_load(work_by_age);
    for (Point& each : work_by_age) each.value -= before_load;
    for (Point& each : size_by_work) each.time -= before_load;
    unseen_ms = work_by_age.front().time;
    work_by_age.insert(work_by_age.begin(), {0, 0});
  }

  // Before its first sample, it has grown as it did just after that.
  double size_at(double work) const {
    const Point& first = size_by_work.front();
    if (work >= first.time) return value_on(size_by_work, work);
    return std::min(first.value, 2 * first.value - value_on(size_by_work, 2 * first.time - work));
  }

  double unseen_ms = 0;
  Curve work_by_age;
  Curve size_by_work;
};

// One that was measured, since it may have been full for most of the way between two.
Point sample_halfway_to(double final_size, const Curve& sizes) {
  const double start = sizes.front().value;
  const auto nearly_full = std::find_if(sizes.begin() + 1, sizes.end(), [&](const Point& each) {
    return each.value >= start + (final_size - start) * 0.8;
  });
  return *std::ranges::min_element(sizes.begin(), nearly_full, {}, [&](const Point& each) {
    return std::abs(each.value - (start + final_size) / 2);
  });
}

struct Descriptors {
  double usual = 0;
  double most = 0;
};

std::optional<Descriptors> descriptors_of(const Profile& profile, std::int64_t last_ms) {
  std::vector<double> counts;
  for (const MemoryPoint& point : profile.memory) {
    if (point.descriptors && point.age <= last_ms) counts.push_back(*point.descriptors.number());
  }
  if (counts.empty()) return std::nullopt;
  return Descriptors{*median_of(counts), std::ranges::max(counts)};
}

}  // namespace

std::optional<double> clients_that_could_explain(const Profile& before, const Profile& now,
                                                 std::int64_t last_ms, double factor,
                                                 double tolerated_share) {
  const std::optional<Descriptors> old_run = descriptors_of(before, last_ms);
  const std::optional<Descriptors> new_run = descriptors_of(now, last_ms);
  if (!old_run || !new_run) return std::nullopt;
  for (const auto count : {&Descriptors::usual, &Descriptors::most}) {
    const double more = (*new_run).*count / std::max((*old_run).*count, 1.0);
    if ((*new_run).*count - (*old_run).*count >= least_telling_descriptors &&
        factor / more <= 1 + tolerated_share / 2)
      return more;
  }
  return std::nullopt;
}

bool served_as_much(const Served& before, const Served& now) {
  const auto pace = before.replies_per_second && now.replies_per_second ? &Served::replies_per_second
                                                                        : &Served::bytes_per_second;
  return before.*pace > 0 && now.*pace &&
         std::abs(*(now.*pace) / *(before.*pace) - 1) <= wander_of_paced_load;
}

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
  if (std::max(old_run.unseen_ms, new_run.unseen_ms) > most_unseen_share * last) return more_work;
  // Halfway through filling, a size that follows the work is still the same at the same work.
  const double final_size = old_run.size_at(value_on(old_run.work_by_age, last));
  const Point halfway = sample_halfway_to(final_size, old_run.size_by_work);
  const double factor_at_equal_work = new_run.size_at(halfway.time) / halfway.value;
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
