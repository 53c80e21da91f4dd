#include "analysis/gate/count_sites.hpp"
#include "analysis/gate/regressions.hpp"
#include "base/error.hpp"
#include "sites/probe_listener.hpp"
#include "sites/site_tracker.hpp"
#include "supervisor/compare/stepped_process.hpp"
#include "supervisor/gate/reruns.hpp"
#include "supervisor/gate/revival.hpp"

namespace heapsoak::gate {
namespace {

constexpr int recounts_for_spread = 3;
constexpr double seconds_for_a_recount = 0.1;
constexpr double seconds_for_a_stack = 3e-6;

// The latest of the cell's marks that a rerun reaches in a moment, or else the first.
std::optional<CountMark> mark_within_reach(const CellResult& cell, double more_seconds_per_call) {
  const Profile profile = profile_of(cell.record, cell.measures);
  const double each = profile.seconds_per_call.value_or(1) + more_seconds_per_call;
  std::optional<CountMark> found;
  for (const CountMark& mark : profile.counts) {
    if (mark.counted_calls > 0 && (!found || static_cast<double>(mark.calls) * each <= seconds_for_a_recount))
      found = mark;
  }
  return found;
}

// `before_calls` runs once the workload is set up, and `after_calls` before it is torn down.
std::optional<CountMark> recount(
    RerunContext& context, const Launch& launch, std::int64_t calls, const Callback& before_calls = [] {},
    const Callback& after_calls = [] {}) {
  ProcessState state;
  compare::SteppedProcess process(context.loop, launch, state, monotonic_now(), context.log);
  before_calls();
  const auto done =
      process.take_turn({.until_call = calls, .reload_stride = launch.workload->reload_calls.value_or(0)});
  after_calls();
  process.finish();
  if (!done || !done->reading.allocations || done->reading.calls == done->reading.skipped_calls)
    return std::nullopt;
  return CountMark::of(done->reading);
}

std::optional<std::vector<CountSite>> stacks_of(RerunContext& context, Launch launch, std::int64_t calls) {
  ProbeListener listener;
  launch.env[probe::request_variable] = listener.request(probe::Purpose::tally, launch.setup.clock);
  SiteTracker tracker(launch.workload->module, launch.workload->held_module);
  std::vector<ProbedProcess> arrivals;
  std::map<std::uint64_t, CountSite> in_set_up;
  std::map<std::uint64_t, CountSite> in_all;
  const auto tally_into = [&](std::map<std::uint64_t, CountSite>& totals) {
    if (arrivals.empty()) arrivals = listener.take_arrivals();
    if (!arrivals.empty()) totals = tracker.tally(*arrivals.front().region);
  };
  const auto counts = recount(
      context, launch, calls, [&] { tally_into(in_set_up); }, [&] { tally_into(in_all); });
  if (!counts || arrivals.empty()) return std::nullopt;
  std::vector<CountSite> stacks;
  for (auto& [key, site] : in_all) {
    for (const auto total : {&CountSite::allocations_per_call, &CountSite::bytes_per_call})
      site.*total = (site.*total - in_set_up[key].*total) / static_cast<double>(counts->counted_calls);
    if (site.allocations_per_call > 0) stacks.push_back(site);
  }
  return stacks;
}

}  // namespace

double spread_of_counts(RerunContext& context, const CellResult& cell) {
  const std::optional<CountMark> mark = mark_within_reach(cell, 0);
  if (!mark) return 0;
  const Source& source = *context.sources.at(cell.record.workload.name);
  const WorkloadPlan workload = for_rerun(source.workload());
  std::vector<std::int64_t> totals{mark->allocations};
  for (int made = 0; made < recounts_for_spread; ++made) {
    const Launch launch =
        context.launcher.worker(workload, twin_allocator(workload), Role::twin, source.inputs());
    if (const auto counts = recount(context, launch, mark->calls)) totals.push_back(counts->allocations);
  }
  return static_cast<double>(std::ranges::max(totals) - std::ranges::min(totals)) /
         static_cast<double>(mark->counted_calls);
}

std::optional<std::vector<CountSite>> find_count_sites(RerunContext& context, const CellResult& cell,
                                                       const Reference* reference) {
  const Source& source = *context.sources.at(cell.record.workload.name);
  const WorkloadPlan workload = for_rerun(source.workload());
  const auto mark =
      mark_within_reach(cell, cell.measures.allocations_per_call.value_or(0) * seconds_for_a_stack);
  if (workload.module.empty() || !workload.wants_sites || !mark) return std::nullopt;
  const auto now = stacks_of(
      context, context.launcher.worker(workload, plain_glibc(), Role::twin, source.inputs()), mark->calls);
  if (!now) return std::nullopt;
  if (reference == nullptr) return rank_count_sites(*now, std::nullopt);
  try {
    const Revival old(context.loop, context.launcher, workload, reference->profile, reference->run);
    return rank_count_sites(*now, stacks_of(context, old.launch(Role::twin, source.inputs()), mark->calls));
  } catch (const Error&) {
    return rank_count_sites(*now, std::nullopt);
  }
}

}  // namespace heapsoak::gate
