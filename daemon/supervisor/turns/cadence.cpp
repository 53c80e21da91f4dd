#include "supervisor/turns/cadence.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

constexpr Duration usual_free_turn = 512ms;
constexpr Duration free_turn_per_cell = 4ms;
constexpr int wanted_rounds = 48;
constexpr std::int64_t fastest_turn_growth = 32;

// A stride is up to twice too short, so there are up to twice as many samples.
int wanted_samples(const Plan& plan) { return plan.checks.trend ? 200 : 8; }

}  // namespace

Duration turn_length(std::optional<Duration> time_of_fastest_cell) {
  if (!time_of_fastest_cell) return longest_turn;
  // The margin keeps a turn that runs faster than planned above the least.
  return std::clamp(*time_of_fastest_cell / wanted_rounds, shortest_turn * 5 / 4, longest_turn);
}

std::int64_t calls_for_turn(Duration length, double calls_per_second, std::int64_t last_turn,
                            std::uint32_t threads) {
  const double fitting =
      std::min(to_seconds(length) * calls_per_second, static_cast<double>(last_turn * fastest_turn_growth));
  return (static_cast<std::int64_t>(fitting) / threads + 1) * threads;
}

Duration longest_free_turn(const Plan& plan) {
  // A power of two keeps all turns on common beats.
  return std::max<Duration>(usual_free_turn, std::bit_ceil(plan.cell_count()) * free_turn_per_cell);
}

Duration sample_interval(const Plan& plan, std::optional<Duration> life, Duration age) {
  const Duration longest = std::clamp<Duration>(life.value_or(plan.window) / wanted_samples(plan), 1ms, 60s);
  // A young process is sampled more often, so that it can be judged early.
  const Duration turn = longest_free_turn(plan);
  return std::min<Duration>(longest, std::max<Duration>(age / 64, turn > usual_free_turn ? 2 * turn : 100ms));
}

Duration comparison_interval(const Plan& plan, std::optional<Duration> life, Duration age) {
  const auto cells = static_cast<std::int64_t>(plan.cell_count());
  const std::int64_t crowd = std::min<std::int64_t>(cells, 40);
  return std::max<Duration>(2 * sample_interval(plan, life, age), cells * crowd * crowd * 250us);
}

SampleSchedule::SampleSchedule(const Plan& plan, std::uint32_t threads, std::optional<Duration> life)
    : plan_(plan), life_(life), stride_(threads) {}

SampleSchedule::Choice SampleSchedule::next(Duration age, std::int64_t first_call, std::int64_t last_call,
                                            double calls_per_second) {
  const Duration interval = sample_interval(plan_, life_, age);
  double wanted = to_seconds(interval) * calls_per_second;
  if (plan_.calls) {
    const double share = static_cast<double>(*plan_.calls) / wanted_samples(plan_);
    // A turn's worth of calls can be the whole run, so its own length bounds the stride from below too.
    wanted = std::min(share, std::max(wanted, static_cast<double>(last_call) / 16));
  }
  while (static_cast<double>(2 * stride_) <= wanted) stride_ *= 2;
  const bool passes_a_multiple = last_call / stride_ > first_call / stride_;
  const bool overdue = !passes_a_multiple && age - last_sample_ > std::min<Duration>(2 * interval, 50s);
  if (passes_a_multiple || overdue) last_sample_ = age;
  return {stride_, overdue};
}

void ReloadSchedule::fill(protocol::Command& turn, Duration age, Duration period, double calls_per_second) {
  turn.reload_stride = workload_.reload_calls.value_or(0);
  if (!workload_.reload_interval) return;
  const Duration interval = *workload_.reload_interval;
  if ((workload_.rate && workload_.schedule == Schedule::free) || interval < period) {
    const double speed =
        workload_.schedule == Schedule::free ? workload_.rate.value_or(calls_per_second) : calls_per_second;
    if (speed > 0) turn.reload_stride = std::llround(std::clamp(speed * to_seconds(interval), 1.0, 1e18));
    last_due_ = age;
  } else if (age >= last_due_ + interval) {
    turn.reload_first = 1;
    last_due_ = std::max(last_due_ + interval, age - interval);
  }
}

}  // namespace heapsoak
