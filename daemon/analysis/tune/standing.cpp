#include "analysis/tune/standing.hpp"

#include <cmath>
#include <numeric>

#include <algorithm>
#include <functional>
#include <span>
#include "base/median.hpp"

namespace heapsoak::tune {
namespace {

// Between small sizes, a share says little.
constexpr double size_allowance = 4 * mib;
constexpr double cost_of_a_setting = 1.03;
constexpr double cost_of_another_allocator = 1.05;
constexpr double cost_of_a_purge = 1.1;
constexpr double bytes_for_a_purge = 2.5 * mib;

double mean_bytes(std::span<const ResidentAt> points) {
  return std::accumulate(points.begin(), points.end(), 0.0,
                         [](double sum, const ResidentAt& each) { return sum + each.bytes; }) /
         static_cast<double>(points.size());
}

// Of one sample of a trial's later part, from how each differs from the one before. A trend or a step adds
// little to it.
double deviation_in(std::span<const ResidentAt> course) {
  const std::span<const ResidentAt> later = course.subspan(course.size() / 5);
  double squares = 0;
  for (std::size_t index = 1; index < later.size(); ++index)
    squares += std::pow(later[index].bytes - later[index - 1].bytes, 2);
  return later.size() > 1 ? std::sqrt(squares / 2 / static_cast<double>(later.size() - 1)) : 0;
}

std::optional<double> error_of_mean(const Trial& trial) {
  return deviation_in(trial.course) / std::sqrt(1 + static_cast<double>(trial.course.size()) / 2);
}

template <typename Read>
std::optional<double> median_in_round(const Tuning& tuning, std::size_t candidate, int round, Read read) {
  std::vector<double> figures;
  for (const Trial& trial : tuning.trials) {
    if (trial.candidate != candidate || trial.round != round) continue;
    if (const std::optional<double> figure = std::invoke(read, trial)) figures.push_back(*figure);
  }
  return median_of(figures);
}

// The median of the trials' times over the baseline's of each trial's round.
std::optional<double> pooled_ratio(const Tuning& tuning, std::span<const Trial* const> trials,
                                   std::optional<double> Trial::*time) {
  std::vector<double> logarithms;
  for (const Trial* trial : trials) {
    const std::optional<double> usual = median_in_round(tuning, baseline, trial->round, time);
    if (usual && trial->*time) logarithms.push_back(std::log(*(trial->*time) / *usual));
  }
  const std::optional<double> middle = median_of(logarithms);
  return middle ? std::optional(std::exp(*middle)) : std::nullopt;
}

std::optional<double> time_ratio_over(const Tuning& tuning, std::span<const Trial* const> trials) {
  const std::optional<double> wall = pooled_ratio(tuning, trials, &Trial::wall_seconds);
  const std::optional<double> cpu = pooled_ratio(tuning, trials, &Trial::cpu_seconds);
  return wall && cpu && cpu_time_counts(*cpu, *wall, tuning.aim) ? cpu : wall;
}

}  // namespace

double later_mean(std::span<const ResidentAt> course) {
  return mean_bytes(course.subspan(course.size() / 2));
}

double expected_level(std::span<const ResidentAt> course) {
  const std::size_t part = course.size() / 5;
  if (part < 2) return later_mean(course);
  // The last four fifths.
  std::array<double, 4> means{};
  for (std::size_t index = 0; index < means.size(); ++index)
    means[index] = mean_bytes(course.last((means.size() - index) * part).first(part));
  // A decay may begin late, and a creep is there all along.
  const bool falls = means[1] >= means[2] && means[2] > means[3];
  const bool is_noise =
      std::abs(means[3] - means[1]) < 4 * deviation_in(course) / std::sqrt(static_cast<double>(part));
  if (is_noise || (!falls && !std::ranges::is_sorted(means))) return later_mean(course);
  // One that has nearly ended goes on only at its latest pace.
  const double further = std::min(std::abs(means[3] - means[1]), 2 * std::abs(means[3] - means[2]));
  return falls ? std::max(means[3] / 2, means[3] - further) : means[3] + further;
}

std::optional<double> later_resident_bytes(const Trial& trial) {
  if (trial.course.size() < 2 || trial.reached_limit) return trial.peak_resident_bytes;
  return later_mean(trial.course);
}

std::optional<double> size_of(const Trial& trial, Goal goal) {
  return goal == Goal::peak ? trial.container_peak_bytes : later_resident_bytes(trial);
}

std::optional<double> expected_size_of(const Trial& trial, Goal goal) {
  const std::optional<double> size = size_of(trial, goal);
  if (!size || trial.course.size() < 2 || trial.reached_limit) return size;
  const double drift = expected_level(trial.course) - later_mean(trial.course);
  return *size + (goal == Goal::peak ? std::max(0.0, drift) : drift);
}

bool cpu_time_counts(double cpu_ratio, double wall_ratio, const Aim& aim) {
  const bool better_counts =
      aim.goal == Goal::time && std::max(cpu_ratio, wall_ratio) <= 1 + aim.max_slowdown;
  return (cpu_ratio > wall_ratio) != better_counts;
}

std::optional<double> time_ratio_of(const Tuning& tuning, const Trial& trial) {
  return time_ratio_over(tuning, std::array{&trial});
}

const Trial* failed_trial_of(const Tuning& tuning, std::size_t candidate) {
  const auto failed = std::ranges::find_if(tuning.trials, [&](const Trial& trial) {
    return trial.candidate == candidate && !trial.failure.empty() &&
           (trial.stage != Stage::limit || !trial.limit_bytes) &&
           (candidate != baseline || !trial.reached_limit);
  });
  return failed != tuning.trials.end() ? &*failed : nullptr;
}

double cost_of(const Tuning& tuning, std::size_t candidate, double resident_bytes, double time_ratio) {
  const Candidate& own = tuning.candidates.at(candidate);
  const bool is_another = own.allocator.name != tuning.candidates.at(baseline).allocator.name;
  return (tuning.aim.lowers_size()
              ? resident_bytes + size_allowance + (own.purge_every_seconds ? bytes_for_a_purge : 0)
              : time_ratio) *
         std::pow(cost_of_a_setting, static_cast<double>(own.choices.size())) *
         (is_another ? cost_of_another_allocator : 1) * (own.purge_every_seconds ? cost_of_a_purge : 1);
}

int last_round_of_search(const Tuning& tuning, std::size_t candidate) {
  int round = 0;
  for (const Trial& trial : tuning.trials) {
    if (trial.candidate == candidate && trial.is_of_search()) round = trial.round;
  }
  return round;
}

std::optional<Standing> standing_of(const Tuning& tuning, std::size_t candidate, int round) {
  const auto expected = [&](const Trial& trial) { return expected_size_of(trial, tuning.aim.goal); };
  const std::optional<double> bytes = median_in_round(tuning, candidate, round, expected);
  const std::optional<double> usual_bytes = median_in_round(tuning, baseline, round, expected);
  if (!bytes || !usual_bytes || failed_trial_of(tuning, candidate) != nullptr) return std::nullopt;
  const auto measured = [&](const Trial& trial) { return size_of(trial, tuning.aim.goal); };
  const double seen = median_in_round(tuning, candidate, round, measured).value_or(*bytes);
  const double usually_seen = median_in_round(tuning, baseline, round, measured).value_or(*usual_bytes);
  std::vector<const Trial*> trials;
  for (const Trial& trial : tuning.trials) {
    if (trial.candidate == candidate && trial.is_of_search()) trials.push_back(&trial);
  }
  const std::optional<double> known_time = time_ratio_over(tuning, trials);
  const double time = known_time.value_or(1);
  const double memory = *bytes / *usual_bytes;
  const bool is_for_memory = tuning.aim.lowers_size();
  return Standing{
      .candidate = candidate,
      .goal_ratio = is_for_memory ? memory : time,
      .strain = (is_for_memory ? time : memory) / tuning.aim.highest_price(),
      .cost = cost_of(tuning, candidate, *bytes, time),
      .noise = is_for_memory ? median_in_round(tuning, candidate, round, error_of_mean).value_or(0) /
                                   (*bytes + size_allowance)
                             : 0,
      .size_ratio = seen / usually_seen,
      .time_ratio = known_time,
      .saves_enough = !is_for_memory || *usual_bytes - *bytes >= least_saved_bytes,
      .is_gain_seen =
          !is_for_memory || usually_seen - seen >= std::max(least_gain * usually_seen, least_saved_bytes)};
}

std::optional<Standing> latest_standing_of(const Tuning& tuning, std::size_t candidate) {
  return standing_of(tuning, candidate, last_round_of_search(tuning, candidate));
}

std::vector<Standing> standings_in(const Tuning& tuning, int round) {
  std::vector<Standing> standings;
  for (std::size_t candidate = baseline + 1; candidate < tuning.candidates.size(); ++candidate) {
    if (const std::optional<Standing> standing = standing_of(tuning, candidate, round))
      standings.push_back(*standing);
  }
  std::ranges::stable_sort(standings, {}, &Standing::cost);
  return standings;
}

}  // namespace heapsoak::tune
