#include "experiments/tune/find_work.hpp"

#include <fmt/format.h>

namespace heapsoak::tune {
namespace {

// Nothing that stops by the clock is so short, and so short a pause would be lost in the noise.
constexpr double shortest_tested_seconds = 0.4;

constexpr std::string_view how_to_give_work =
    "To have it judged, give the program a fixed amount of work after which it exits, or a load that makes a fixed number of requests and ends.";

bool could_not_pause(const experiments::Runner& runner) {
  return runner.last_state().program.value_or(ProgramState{}).could_not_pause;
}

bool load_has_failed(const experiments::Runner& runner) {
  return runner.last_state().program.value_or(ProgramState{}).load_failures.value_or(0) > 0;
}

// Work that is done takes longer if the program stands still meanwhile. `wrk -d 10s` does not.
bool may_end_by_the_clock(experiments::Runner& runner, const WorkloadPlan& workload,
                          const Candidate& candidate, const Work& work) {
  if (work.seconds_per_unit < shortest_tested_seconds) return false;
  const Duration usual = from_seconds(work.seconds_per_unit);
  const Duration pause =
      std::min<Duration>(usual / 2, std::max<Duration>(usual / 4, std::chrono::seconds(1)));
  const Trial paused =
      runner.run({workload, candidate, work, 1, 3 * usual, {.pause_at = usual / 5, .pause_for = pause}});
  return could_not_pause(runner) ||
         (paused.wall_seconds &&
          std::abs(*paused.wall_seconds - work.seconds_per_unit) < to_seconds(pause) / 3);
}

}  // namespace

Work find_work_of_command(experiments::Runner& runner, const WorkloadPlan& workload, Tuning& tuning,
                          Duration longest) {
  const Candidate& candidate = tuning.candidates.at(baseline);
  const bool has_load = workload.traits.has_load;
  Work by_the_clock{.unit = WorkUnit::milliseconds, .seconds_per_unit = 0.001, .least = 200};
  std::string_view why = has_load ? "its load did not end" : "it did not end, and has no load";
  if (longest > Duration{}) {
    Work work{.unit = has_load ? WorkUnit::load_runs : WorkUnit::whole_runs,
              .seconds_per_unit = to_seconds(longest) / 10};
    const Trial first = runner.run({workload, candidate, work, 1, longest});
    const Figure took = runner.last_state().program.value_or(ProgramState{}).work_wall_ns;
    if (has_exited_by_itself(runner.last_state())) work = {.unit = WorkUnit::whole_runs, .most = 1};
    work.seconds_per_unit = to_seconds(Duration(took.value_or(0)));
    work.overhead_seconds = std::max(0.0, first.seconds - work.seconds_per_unit);
    if (took && !may_end_by_the_clock(runner, workload, candidate, work)) return work;
    if (took)
      why = work.unit == WorkUnit::load_runs ? "its load ends by the clock, however much is done"
                                             : "it ends by the clock, however much is done";
    if (took && load_has_failed(runner))
      why =
          "its load failed while the program was paused for a moment, to tell fixed work from a fixed time. Give it a longer timeout";
    if (took && work.unit == WorkUnit::whole_runs)
      by_the_clock.most = std::llround(work.seconds_per_unit * 1000);
    if (could_not_pause(runner)) {
      tuning.notes.emplace_back(
          "Time was not judged, since only a pause tells fixed work from a fixed time, and the program could not be paused. "
          "That needs x86-64, the right to trace it, and no debugger on it.");
      return by_the_clock;
    }
  }
  tuning.notes.push_back(fmt::format("Time was not judged, since {}. {}", why, how_to_give_work));
  return by_the_clock;
}

}  // namespace heapsoak::tune
