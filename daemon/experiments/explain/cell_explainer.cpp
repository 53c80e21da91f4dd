#include "experiments/explain/cell_explainer.hpp"

#include <fmt/format.h>

#include "analysis/tune/evidence.hpp"
#include "base/log.hpp"
#include "experiments/explain/leak_order.hpp"
#include "experiments/explain/pin_trials.hpp"
#include "explain/census_taker.hpp"
#include "probe/profile_request.hpp"
#include "runtimes/list.hpp"
#include "runtimes/shared/runtime_profile.hpp"
#include "supervisor/kinds/handler.hpp"

namespace heapsoak::explain {
namespace {

// Of the time that is left. The rest is for the reruns that test pins, or for the scan at the end.
constexpr double share_of_census_with_waste = 0.3;
constexpr double share_of_last_run = 0.85;
// Of the whole, if a census follows.
constexpr double share_of_profile = 0.45;

bool has_waste(const CellResult& soaked) {
  const Sample& last = soaked.record.process.state.latest;
  const std::int64_t waste = soaked.measures.account.held_not_live.value_or(0);
  return soaked.has(FindingKind::fragmentation) ||
         waste > std::max(least_blamed_waste, last.resident_bytes.value_or(0) / 8) ||
         (has_exited_by_itself(soaked.record.process.state) &&
          soaked.measures.peak_resident_bytes.value_or(0) > 4 * least_blamed_waste);
}

class CellExplainer {
 public:
  CellExplainer(experiments::Runner& runner, const WorkloadPlan& workload, const AllocatorPlan& allocator,
                const CellResult& soaked, Duration time, Explanation& explanation)
      : runner_(runner),
        workload_(workload),
        allocator_(allocator),
        soaked_(soaked),
        reruns_(runner, workload, allocator, soaked.record, time),
        explanation_(explanation) {}

  void run() {
    const ProgramState program = soaked_.record.process.state.program.value_or(ProgramState{});
    const runtimes::KnownRuntime* runtime = runtimes::find_runtime(runtime_to_blame(program));
    const bool can_profile = runtime != nullptr && runtime->make_profile != nullptr;
    const bool is_counted = program.uncounted_because.empty();
    const bool takes_census = is_counted && (!can_profile || !is_only_runtime_to_blame());
    if (can_profile) profile(*runtime, takes_census ? share_of_profile : share_of_last_run);
    if (runtime != nullptr && !can_profile)
      explanation_.notes.push_back(fmt::format(
          "heapsoak has no profiler for {}, so its sites are those of the interpreter.", runtime->title));
    if (!is_counted && (runtime == nullptr || runtime->uses_libc))
      explanation_.notes.push_back(
          fmt::format("No census can be taken, since {}.", program.uncounted_because));
    if (takes_census) take_census();
  }

 private:
  // The largest process need not be the one that grows.
  std::string runtime_to_blame(const ProgramState& program) const {
    const auto named =
        std::ranges::find_if(soaked_.findings, [](const Finding& each) { return !each.runtime.empty(); });
    return named != soaked_.findings.end() ? named->runtime : program.runtime;
  }

  bool is_only_runtime_to_blame() const {
    return !soaked_.findings.empty() && std::ranges::all_of(soaked_.findings, [](const Finding& each) {
      return each.part == Part::runtime_heap || each.part == Part::class_metadata ||
             each.resource == Part::goroutines;
    });
  }

  bool is_known_to_grow() const { return std::ranges::any_of(soaked_.findings, tune::is_leak); }

  bool may_grow() const {
    return std::ranges::any_of(soaked_.decisions, [](const Decision& each) {
      return each.outcome == Outcome::inconclusive &&
             (each.rule->name == "slow_rise" || each.measurement.part == Part::runtime_heap);
    });
  }

  // Growth that the workload expects, or that may end with the program's job, or that is small beside its
  // heap.
  bool is_left_to_soak(std::int64_t gain) const {
    const CellRecord& cell = soaked_.record;
    const auto heap = static_cast<double>(soaked_.measures.last_known.runtime_heap_bytes.value_or(0));
    return cell.workload.ceiling || to_seconds(cell.workload.warm_up.time) > explanation_.seconds / 3 ||
           has_exited_by_itself(cell.process.state) ||
           static_cast<double>(gain) < cell.run.plan->min_growth * heap;
  }

  // Gives the seconds that it ran. An interruption still leaves what was seen until then.
  template <typename Follower>
  double follow(Follower& follower, std::int64_t length, double longest, const TrialTerms& terms) {
    const experiments::TrialObserver observer{[&](pid_t first) { follower.look(first); },
                                              [&](pid_t first) { follower.last_look(first); }};
    const Duration start = monotonic_now();
    try {
      const tune::Trial trial = reruns_.run(length, longest, terms, &observer);
      if (!explanation_.failure) explanation_.failure = reruns_.last_failure(trial);
    } catch (const experiments::Interruption&) {
      explanation_.is_interrupted = true;
    }
    return to_seconds(monotonic_now() - start);
  }

  void profile(const runtimes::KnownRuntime& runtime, double share) {
    const double seconds = share * reruns_.seconds_left();
    const std::int64_t length = reruns_.length_for(seconds);
    log::info(fmt::format("{} on {}: running it with the profiler of {}, for about {}", explanation_.workload,
                          allocator_.name, runtime.title, format_seconds(reruns_.seconds_for(length))));
    const std::unique_ptr<runtimes::RuntimeProfile> profile = runtime.make_profile(
        {runner_.launcher().private_folder / "profilers", runner_.folder(),
         from_seconds(reruns_.seconds_for(length)), runner_.launcher().plan.memory_limit});
    TrialTerms terms{.preload = profile_request::library_name,
                     .variables = profile->variables(handler_of(workload_)->variables()),
                     .script_folder = runner_.launcher().private_folder};
    if (terms.variables.contains(profile_request::folder_variable))
      terms.scratch_folder = terms.variables.at(profile_request::folder_variable);
    explanation_.seconds = follow(*profile, length, seconds, terms);
    explanation_.leaks = order_leaks(
        list_leaks(without_known(profile->conclude(explanation_, is_known_to_grow() || may_grow()))), {},
        soaked_.decisions);
    if (is_left_to_soak(explanation_.steady_heap_gain_bytes)) explanation_.steady_heap_gain_bytes = 0;
  }

  void take_census() {
    if (explanation_.is_interrupted) return;
    const double seconds =
        (has_waste(soaked_) ? share_of_census_with_waste : share_of_last_run) * reruns_.seconds_left();
    const std::int64_t length = reruns_.length_for(seconds);
    log::info(fmt::format("{} on {}: taking a census of its blocks, for about {}", explanation_.workload,
                          allocator_.name, format_seconds(reruns_.seconds_for(length))));
    const ModulePaths module = runner_.launch(workload_, allocator_).module;
    CensusTaker census({module.named, module.loaded, handler_of(workload_)->pools()},
                       from_seconds(reruns_.seconds_for(length)));
    explanation_.seconds = follow(
        census, length, std::max(seconds, std::min(2 * reruns_.seconds_for(length), reruns_.seconds_left())),
        {.preload = census::library_name, .variables = {{census::mode_variable, "all"}}});
    CensusTaker::Result result = census.conclude(explanation_, is_known_to_grow());
    explanation_.leaks = order_leaks(std::move(explanation_.leaks),
                                     list_leaks(without_known(std::move(result.leaks))), soaked_.decisions);
    if (explanation_.pins.empty() && explanation_.live_blocks && soaked_.has(FindingKind::fragmentation))
      explanation_.notes.emplace_back(
          "The census ended before there was enough waste to blame on a site. Give it a longer --duration.");
    if (!explanation_.pins.empty() && !explanation_.is_interrupted)
      test_pins(reruns_, length, result.stacks_of_pins, explanation_);
  }

  std::vector<ScoredLeak> without_known(std::vector<ScoredLeak> leaks) {
    std::int64_t growth = 0;
    std::erase_if(leaks, [&](const ScoredLeak& each) {
      if (!is_known_site(workload_.known_sites, each.names.empty() ? each.leak.frames : each.names))
        return false;
      growth += each.leak.growth_bytes;
      explanation_.lately_lost_bytes -= std::min(explanation_.lately_lost_bytes, each.lately_lost_bytes);
      return true;
    });
    if (growth > 0)
      explanation_.notes.push_back(fmt::format("Known sites grew by {}, and are not listed.",
                                               format_bytes(static_cast<double>(growth))));
    return leaks;
  }

  experiments::Runner& runner_;
  const WorkloadPlan& workload_;
  const AllocatorPlan& allocator_;
  const CellResult& soaked_;
  Reruns reruns_;
  Explanation& explanation_;
};

}  // namespace

Explanation explain_cell(experiments::Runner& runner, const WorkloadPlan& workload,
                         const AllocatorPlan& allocator, const CellResult& soaked, Duration time) {
  Explanation explanation{.workload = workload.name,
                          .allocator = allocator.name,
                          .is_interrupted = soaked.record.run.state != RunState::completed};
  const std::optional<ProcessEnd>& end = soaked.record.process.state.end;
  if (end && end->kind == EndKind::refused)
    explanation.notes.emplace_back("It could not start, so there is nothing to explain.");
  if (is_unable(soaked.record.process.state))
    explanation.notes.push_back(fmt::format("The program {}.", end->cause));
  if (explanation.is_interrupted || !explanation.notes.empty()) return explanation;
  try {
    CellExplainer(runner, workload, allocator, soaked, time, explanation).run();
  } catch (const experiments::Interruption&) {
    explanation.is_interrupted = true;
  }
  return explanation;
}

}  // namespace heapsoak::explain
