#include "experiments/tune/workload_tuner.hpp"

#include <fmt/format.h>

#include "allocators/list.hpp"
#include "analysis/tune/answer.hpp"
#include "analysis/tune/confirmation.hpp"
#include "analysis/tune/search.hpp"
#include "base/log.hpp"
#include "config/allocator_settings.hpp"
#include "experiments/tune/find_work.hpp"
#include "experiments/tune/peak_trials.hpp"
#include "probe/preloads.hpp"
#include "record/timings.hpp"
#include "supervisor/kinds/handler.hpp"

namespace heapsoak::tune {
namespace {

using namespace std::chrono_literals;
using experiments::Interruption;
using experiments::Runner;

constexpr Duration time_between_progress_lines = 10s;
constexpr double share_for_limit = 0.2;
// A purge each second needs trials of several seconds to show.
constexpr double least_seconds_for_slow_purge = 2;

Duration patience_for(const Work& work, std::int64_t length, bool is_baseline) {
  return from_seconds((is_baseline ? 20 : 4) * work.seconds_for(length)) + (is_baseline ? 60s : 2s);
}

// The allocator's variables that the workload has as it stands go into its `env`, so that settings are added
// to them.
Candidate plain_candidate(Runner& runner, const WorkloadPlan& workload, const AllocatorPlan& allocator) {
  Candidate plain{allocator};
  const KnownAllocator* kind =
      allocator.is_built_in() ? find_known_allocator(allocator.base) : list_settings(runner, allocator).kind;
  if (kind == nullptr) return plain;
  plain.kind = kind->name;
  const std::string variable(syntax_of(allocator, *kind).variable);
  const Settings own = handler_of(workload)->variables();
  const char* inherited = std::getenv(variable.c_str());
  if (own.contains(variable) || inherited != nullptr)
    plain.allocator.env.try_emplace(variable, own.contains(variable) ? own.at(variable) : inherited);
  return plain;
}

// A variant of an earlier allocator is tried only as it is.
std::vector<Offer> gather_offers(Runner& runner, const WorkloadPlan& workload, Goal goal,
                                 const CellResult& evidence, double purge_every_seconds) {
  const TakesEffect takes_effect = [&](const Candidate& candidate, const Choice& choice) {
    // Only the program itself has that version. A setting that it lacks saves nothing, and is dropped for
    // that.
    if (candidate.allocator.is_built_in()) return true;
    const SettingsListing listing = list_settings(runner, candidate.allocator);
    return listing.kind != nullptr &&
           is_in_force(choice.name, choice.value, listing.kind->syntax, listing.text);
  };
  std::vector<Offer> offers;
  for (const AllocatorPlan& allocator : runner.launcher().plan.allocators_of(workload)) {
    const Candidate plain = plain_candidate(runner, workload, allocator);
    const bool is_variant = std::ranges::any_of(
        offers, [&](const Offer& each) { return each.plain.allocator.library == allocator.library; });
    offers.push_back(is_variant ? Offer{plain, {}}
                                : make_offer(plain, goal, evidence, purge_every_seconds, takes_effect));
  }
  return offers;
}

Work find_work(Runner& runner, const WorkloadPlan& workload, Tuning& tuning, const CellRecord& cell) {
  if (cell.workload.has_calls()) return work_of_calls(cell);
  const ProcessState& state = cell.process.state;
  const bool has_ended =
      has_exited_by_itself(state) || state.program.value_or(ProgramState{}).load_starts.value_or(0) > 1;
  return find_work_of_command(runner, workload, tuning,
                              has_ended ? 3 * state.latest.age * Duration(1ms) + 1s : Duration{});
}

class ProgressLog {
 public:
  explicit ProgressLog(Duration end) : end_(end) {}

  void after_trial(const Tuning& tuning) {
    const Trial& last = tuning.trials.back();
    if (!last.failure.empty())
      log::info(fmt::format("{}: under {} the process {}", tuning.workload,
                            describe(tuning.candidates[last.candidate]), last.failure));
    const std::optional<Standing> leader = leader_of(tuning);
    const std::size_t best = leader ? leader->candidate : baseline;
    if (std::exchange(best_, best) == best && monotonic_now() < next_line_) return;
    next_line_ = monotonic_now() + time_between_progress_lines;
    const std::string gain =
        leader ? fmt::format(", with about {:.0f}% less {}",
                             100 * (1 - (tuning.aim.lowers_size() ? leader->size_ratio : leader->goal_ratio)),
                             tuning.aim.lowers_size() ? "memory" : "time")
               : ", as it stands";
    log::info(fmt::format("{}: {}, at most {} left; best so far: {}{}", tuning.workload,
                          format_count(tuning.trials.size(), "trial"),
                          format_seconds(std::max(0.0, to_seconds(end_ - monotonic_now()))),
                          describe(tuning.candidates[best]), gain));
  }

 private:
  Duration end_;
  Duration next_line_{};
  std::size_t best_ = baseline;
};

// It refers to all that it is given. `peaks` may be null.
Laboratory::Means means_of(Runner& runner, const WorkloadPlan& workload, const Tuning& tuning,
                           const Work& work, const Duration& end, PeakTrials* peaks) {
  return {.run =
              [&, peaks](const Candidate& candidate, std::int64_t length, std::optional<double> limit_bytes) {
                const experiments::TrialOrder order{
                    workload, candidate, work, length,
                    patience_for(work, length, candidate == tuning.candidates[baseline])};
                return peaks != nullptr ? peaks->run(order, limit_bytes) : runner.run(order);
              },
          .seconds_left = [&end] { return to_seconds(end - monotonic_now()); }};
}

}  // namespace

SettingsListing list_settings(Runner& runner, const AllocatorPlan& allocator) {
  SettingsListing found;
  const PreflightRun run(
      runner.loop(),
      {listing_of(runner.launcher(), allocator, [&](const SettingsListing& listing) { found = listing; })},
      runner.resume());
  runner.wait();
  return found;
}

Tuning untried(const WorkloadPlan& workload, const Launcher& launcher, const Aim& aim) {
  const KnownAllocator* linked = handler_of(workload)->linked_allocator();
  return {.workload = workload.name,
          .aim = aim,
          .unit = workload.has_calls() ? WorkUnit::calls : WorkUnit::milliseconds,
          .linked_allocator = linked != nullptr ? std::string(linked->name) : "",
          .purge_library = launcher.private_folder / purge_library,
          .candidates = {{launcher.plan.allocators_of(workload).front()}}};
}

Tuning tune_workload(Runner& runner, const WorkloadPlan& workload, const Aim& aim, const CellResult& evidence,
                     Duration time, const Store& store) {
  const Duration end = monotonic_now() + time;
  Tuning tuning = untried(workload, runner.launcher(), aim);
  tuning.is_interrupted = evidence.record.run.state != RunState::completed;
  const auto blocks = [&](const Finding& each) { return blocks_tuning(each, aim.goal); };
  if (tuning.is_interrupted || std::ranges::any_of(evidence.findings, blocks)) return tuning;
  if (const ProcessState& state = evidence.record.process.state; is_unable(state)) {
    tuning.notes.push_back(fmt::format("The program {}. --from chooses another baseline.", state.end->cause));
    tuning.is_screened = true;
    return tuning;
  }
  const std::string why = evidence.record.process.state.program.value_or(ProgramState{}).uncounted_because;
  const bool has_no_choice = !why.empty() && !evidence.record.allocator.is_built_in();
  if (has_no_choice) {
    tuning.notes.push_back(fmt::format("No allocator can be preloaded into it, since {}.", why));
    tuning.is_screened = true;
    // It still has a peak.
    if (aim.goal != Goal::peak) return tuning;
  }
  try {
    Work work = find_work(runner, workload, tuning, evidence.record);
    bound_lengths(work, evidence.record, aim.goal);
    tuning.unit = work.unit;
    if (aim.goal == Goal::time && !tuning.judges_time()) return tuning;
    const double short_trial = work.seconds_for(work.length_for(to_seconds(time) / 100));
    const std::vector<Offer> offers =
        has_no_choice ? std::vector<Offer>{{tuning.candidates.front(), {}}}
                      : gather_offers(runner, workload, aim.goal, evidence,
                                      short_trial >= least_seconds_for_slow_purge ? 1 : 0.1);
    tuning.candidates = {offers.front().plain};
    std::optional<PeakTrials> peaks;
    if (aim.goal == Goal::peak) peaks.emplace(runner, workload, tuning);
    Duration end_of_step = end - from_seconds(peaks ? share_for_limit * to_seconds(time) : 0);
    ProgressLog progress(end);
    Laboratory::Means means =
        means_of(runner, workload, tuning, work, end_of_step, peaks ? &*peaks : nullptr);
    means.after_trial = [&] {
      progress.after_trial(tuning);
      store(tuning);
    };
    Laboratory laboratory(tuning, work, means);
    search(laboratory, offers);
    end_of_step = end;
    try_limit(laboratory);
  } catch (const Interruption&) {
    tuning.is_interrupted = true;
  }
  return tuning;
}

Tuning time_command(Runner& runner, const WorkloadPlan& workload, Duration time,
                    const std::function<void(const Tuning&, const ProcessState&)>& after_trial) {
  constexpr std::size_t most_rounds = 40;
  const Plan& plan = runner.launcher().plan;
  const Duration end = monotonic_now() + time;
  Tuning tuning = untried(workload, runner.launcher(), {});
  try {
    const Work work = find_work_of_command(runner, workload, tuning,
                                           std::max<Duration>(time / 3, std::min<Duration>(time, 10s)));
    tuning.unit = work.unit;
    Laboratory::Means means = means_of(runner, workload, tuning, work, end, nullptr);
    means.after_trial = [&] { after_trial(tuning, runner.last_state()); };
    Laboratory laboratory(tuning, work, means);
    std::vector<std::size_t> others;
    const std::vector<AllocatorPlan>& allocators = plan.allocators_of(workload);
    for (const AllocatorPlan& allocator : std::span(allocators).subspan(1))
      others.push_back(laboratory.enter({allocator}));
    const std::size_t fewest = tuning.judges_time() ? compare::fewest_heats : fewest_confirming_runs;
    const std::int64_t length =
        work.length_for(laboratory.seconds_left() /
                        static_cast<double>((tuning.judges_time() ? 2 : 1) * fewest * allocators.size()));
    double seconds_of_round = 0;
    for (std::size_t round = 0;
         round < fewest || (round < most_rounds && laboratory.seconds_left() > seconds_of_round); ++round) {
      const double left = laboratory.seconds_left();
      run_confirming_round(laboratory, others, length);
      seconds_of_round = left - laboratory.seconds_left();
    }
    tuning.is_screened = true;
  } catch (const Interruption&) {
    tuning.is_interrupted = true;
  }
  return tuning;
}

}  // namespace heapsoak::tune
