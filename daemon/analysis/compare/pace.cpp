#include "analysis/compare/pace.hpp"

#include <algorithm>
#include <cmath>

namespace heapsoak::compare {
namespace {

// Shorter turns measure cold caches.
constexpr double shortest_turn_seconds = 0.02;
// An entrant that is faster than another by more than this makes more calls, or the other would take all day.
constexpr double like_speed_factor = 10;
constexpr std::int64_t fewest_rounds = 3;
constexpr std::int64_t most_rounds = 10;
// Processes differ more than rounds do, so time is better spent on many short lives than on a few long ones.
constexpr double heats_of_short_lives = 24;
constexpr double heats_of_long_lives = 8;
constexpr std::size_t most_heats_in_a_time = 40;
constexpr std::int64_t heats_for_a_number_of_calls = 10;

std::int64_t round_up_to(std::int64_t calls, std::int64_t unit) { return (calls + unit - 1) / unit * unit; }

// What entrants that make the same calls need between them.
SpeedEstimate common_needs(std::span<const SpeedEstimate> estimates, double slowest, double fastest) {
  SpeedEstimate needs{.seconds_per_call = slowest};
  for (const SpeedEstimate& each : estimates) {
    if (each.seconds_per_call > slowest || each.seconds_per_call < fastest) continue;
    needs.seconds_per_call = std::min(needs.seconds_per_call, each.seconds_per_call);
    needs.warm_up_calls = std::max(needs.warm_up_calls, each.warm_up_calls);
    needs.threads = std::max(needs.threads, each.threads);
    needs.inputs = std::max(needs.inputs, each.inputs);
    needs.makes_laps |= each.makes_laps;
  }
  return needs;
}

// The needs of each entrant's class. A class reaches from its slowest entrant up.
std::vector<SpeedEstimate> classes_by_speed(std::span<const SpeedEstimate> estimates) {
  std::vector<double> times;
  for (const SpeedEstimate& each : estimates) times.push_back(each.seconds_per_call);
  std::ranges::sort(times, std::greater());
  std::vector<SpeedEstimate> classes;
  for (const SpeedEstimate& each : estimates) {
    double slowest = times.front();
    for (const double time : times) {
      if (time >= each.seconds_per_call && time < slowest / like_speed_factor) slowest = time;
    }
    classes.push_back(common_needs(estimates, slowest, slowest / like_speed_factor));
  }
  return classes;
}

std::int64_t shortest_turn(const SpeedEstimate& needs) {
  return round_up_to(static_cast<std::int64_t>(std::ceil(shortest_turn_seconds / needs.seconds_per_call)),
                     needs.threads);
}

// A turn that can hold all the inputs holds each equally often.
Pace pace_of(const SpeedEstimate& needs, double stretch) {
  const auto calls = static_cast<std::int64_t>(static_cast<double>(shortest_turn(needs)) * stretch);
  // The parts of a lap are far less alike than inputs, and worth as many calls as the warm-up.
  const std::int64_t affordable = needs.makes_laps ? std::max(calls, needs.warm_up_calls) : calls;
  const bool holds_inputs = needs.inputs > 0 && needs.inputs <= affordable;
  return {std::max(needs.warm_up_calls, shortest_turn(needs)),
          round_up_to(calls, holds_inputs ? needs.inputs : needs.threads)};
}

HeatPlan plan_by_time(std::span<const SpeedEstimate> estimates, double seconds) {
  const std::vector<SpeedEstimate> classes = classes_by_speed(estimates);
  double overhead = 0;
  double round = 0;
  double rounds_for_all_inputs = 0;
  for (std::size_t index = 0; index < estimates.size(); ++index) {
    const SpeedEstimate& own = estimates[index];
    const Pace pace = pace_of(classes[index], 1);
    overhead += own.start_seconds + static_cast<double>(pace.warm_up_calls) * own.seconds_per_call;
    round += static_cast<double>(pace.turn_calls) * own.seconds_per_call;
    rounds_for_all_inputs = std::max(rounds_for_all_inputs, std::ceil(static_cast<double>(own.inputs) /
                                                                      static_cast<double>(pace.turn_calls)));
  }
  const double life = std::clamp(overhead + std::max(overhead / 2, (rounds_for_all_inputs + 1) * round),
                                 seconds / heats_of_short_lives, seconds / heats_of_long_lives);
  const double short_rounds = (life - overhead) / round;
  HeatPlan plan{.rounds = std::clamp<std::int64_t>(std::llround(short_rounds), fewest_rounds, most_rounds),
                .most_heats = most_heats_in_a_time};
  for (const SpeedEstimate& needs : classes)
    plan.paces.push_back(pace_of(needs, std::max(1.0, short_rounds / static_cast<double>(plan.rounds))));
  return plan;
}

HeatPlan plan_by_calls(std::span<const SpeedEstimate> estimates, std::int64_t calls) {
  const SpeedEstimate needs = common_needs(
      estimates, std::ranges::max(estimates, {}, &SpeedEstimate::seconds_per_call).seconds_per_call, 0);
  const std::int64_t calls_in_heat =
      round_up_to(calls, heats_for_a_number_of_calls) / heats_for_a_number_of_calls;
  const std::int64_t rounds = std::clamp<std::int64_t>(calls_in_heat / shortest_turn(needs), 1, most_rounds);
  const std::int64_t turn_calls = round_up_to(round_up_to(calls_in_heat, rounds) / rounds, needs.threads);
  return {.paces = std::vector(estimates.size(), Pace{std::max(needs.warm_up_calls, turn_calls), turn_calls}),
          .rounds = rounds,
          .most_heats = heats_for_a_number_of_calls};
}

}  // namespace

HeatPlan plan_heats(std::span<const SpeedEstimate> estimates, const Allowance& allowance) {
  double seconds_for_calls = 0;
  for (const SpeedEstimate& each : estimates)
    seconds_for_calls += each.seconds_per_call * static_cast<double>(allowance.calls.value_or(0));
  if (allowance.calls && (!allowance.time || seconds_for_calls < to_seconds(*allowance.time)))
    return plan_by_calls(estimates, *allowance.calls);
  return plan_by_time(estimates, to_seconds(*allowance.time));
}

}  // namespace heapsoak::compare
