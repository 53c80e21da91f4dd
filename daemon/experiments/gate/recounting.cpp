#include "analysis/gate/count_change.hpp"
#include "analysis/gate/count_sites.hpp"
#include "analysis/gate/profile.hpp"
#include "base/error.hpp"
#include "experiments/gate/reruns.hpp"
#include "experiments/gate/revived_build.hpp"
#include "sites/probe_listener.hpp"
#include "sites/site_tracker.hpp"

namespace heapsoak::gate {
namespace {

constexpr int recounts_for_spread = 3;
constexpr double seconds_for_a_recount = 0.1;
constexpr double seconds_for_a_comparison = 0.5;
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

// The counts at each mark up to `calls`, and there. None if the process has ended.
// `before_calls` runs once the workload is set up, and `after_calls` before it is torn down.
std::vector<CountMark> recount(
    RerunContext& context, const Launch& launch, std::int64_t calls, const Callback& before_calls = [] {},
    const Callback& after_calls = [] {}) {
  ProcessState state;
  experiments::FreshProcess process(context.runner, launch, state, context.log);
  before_calls();
  const auto done =
      process.take_turn({.until_call = calls, .reload_stride = launch.workload->reload_calls.value_or(0)});
  after_calls();
  process.finish();
  if (!done || !done->reading.allocations || done->reading.calls() == done->reading.skipped_calls) return {};
  if (state.marks.empty() || state.marks.back().calls < done->reading.calls())
    state.marks.push_back(CountMark::of(done->reading));
  return state.marks;
}

std::optional<std::vector<CountSite>> stacks_of(RerunContext& context, Launch launch, std::int64_t calls,
                                                SitesOf wanted) {
  ProbeListener listener;
  launch.env[probe::request_variable] = listener.request(
      wanted == SitesOf::allocations ? probe::Purpose::tally : probe::Purpose::census, launch.setup.clock);
  SiteTracker tracker(launch.module.named, launch.module.loaded);
  std::vector<ProbedProcess> arrivals;
  std::map<std::uint64_t, CountSite> in_set_up;
  std::map<std::uint64_t, CountSite> in_all;
  const auto tally_into = [&](std::map<std::uint64_t, CountSite>& totals) {
    if (arrivals.empty()) arrivals = listener.take_arrivals();
    if (!arrivals.empty()) totals = tracker.tally(*arrivals.front().region);
  };
  const auto counts = recount(
      context, launch, calls, [&] { tally_into(in_set_up); }, [&] { tally_into(in_all); });
  if (counts.empty() || arrivals.empty()) return std::nullopt;
  std::vector<CountSite> stacks;
  for (auto& [key, site] : in_all) {
    for (const auto total : {&CountSite::allocations_per_call, &CountSite::bytes_per_call})
      site.*total = (site.*total - in_set_up[key].*total) / static_cast<double>(counts.back().counted_calls);
    if (site.allocations_per_call > 0 || site.bytes_per_call > 0) stacks.push_back(site);
  }
  return stacks;
}

// The reference's last mark that is soon reached. It is past every kept input, if tonight's run made as many
// calls.
std::int64_t calls_to_compare(const Profile& before, const Profile& now, std::int64_t inputs) {
  std::int64_t calls = 0;
  for (const CountMark& mark : before.counts) {
    const bool is_far =
        static_cast<double>(mark.calls) * now.seconds_per_call.value_or(1) > seconds_for_a_comparison;
    if (calls > 0 &&
        (mark.calls > now.counts.back().calls || (is_far && calls >= std::max<std::int64_t>(inputs, 4))))
      break;
    calls = mark.calls;
  }
  return calls;
}

void recount_or_throw(RerunContext& context, const CellResult& cell, const Profile& now,
                      Reference& reference) {
  const Changes changes = changes_between(reference.profile, now);
  const bool lacks_live =
      !reference.profile.counts.front().live_blocks && now.counts.front().live_blocks && !changes.same_build;
  if (!changes.only_inputs_differ() && !(changes.counts_compare && lacks_live)) return;
  const PreparedWorkload& prepared = context.runner.prepared(cell.record.workload);
  const WorkloadPlan& workload = prepared.workload();
  const Descriptor kept = changes.same_inputs ? Descriptor()
                                              : pack_kept_inputs(workload, reference.profile, reference.run,
                                                                 cell.record.run.plan->seed);
  const int inputs = changes.same_inputs ? prepared.inputs() : kept.get();
  const std::int64_t calls =
      calls_to_compare(reference.profile, now, static_cast<std::int64_t>(workload.input_count));
  const auto counts_of = [&](const Launch& launch, const char* build) {
    std::vector<CountMark> marks = recount(context, launch, calls);
    if (marks.empty()) fail("the {} build did not get through its calls on the baseline's inputs", build);
    return marks;
  };
  // Live bytes are rounded by whichever allocator has counted them.
  const std::vector<AllocatorPlan>& allocators = context.runner.launcher().plan.allocators;
  const AllocatorPlan& allocator =
      prepared.workload().counted_in_place() && !lacks_live
          ? *std::ranges::find(allocators, cell.record.allocator.name, &AllocatorPlan::name)
          : twin_allocator(workload);
  LaunchOrder order = prepared.order_for(allocator, Role::twin);
  order.inputs = inputs;
  reference.new_recounts = counts_of(context.runner.launcher().launch(order), "new");
  if (!lacks_live) return;
  const RevivedBuild old(context.runner, workload, reference.profile, reference.run);
  reference.old_recounts = counts_of(old.launch(Role::twin, inputs), "old");
}

}  // namespace

void recount_for(RerunContext& context, const CellResult& cell, Reference& reference) {
  const Profile now = profile_of(cell.record, cell.measures);
  if (reference.profile.counts.empty() || now.counts.empty()) return;
  try {
    recount_or_throw(context, cell, now, reference);
  } catch (const Error& error) {
    reference.not_recounted_because = error.what();
  }
}

void measure_spread(RerunContext& context, const CellResult& cell, Recount& spreads) {
  const std::optional<CountMark> mark = mark_within_reach(cell, 0);
  if (!mark) return;
  const PreparedWorkload& prepared = context.runner.prepared(cell.record.workload);
  const WorkloadPlan& workload = prepared.workload();
  const Launch launch = context.runner.launch(workload, twin_allocator(workload), Role::twin);
  std::vector<double> allocations{static_cast<double>(mark->allocations)};
  std::vector<double> blocks;
  std::vector<double> bytes;
  for (int made = 0; made < recounts_for_spread; ++made) {
    const std::vector<CountMark> marks = recount(context, launch, mark->calls);
    if (marks.empty()) continue;
    allocations.push_back(static_cast<double>(marks.back().allocations));
    blocks.push_back(left_live_per_call(marks, &CountMark::live_blocks).value_or(0));
    bytes.push_back(left_live_per_call(marks, &CountMark::live_bytes).value_or(0));
  }
  const auto range_of = [](const std::vector<double>& values) {
    return values.empty() ? 0 : std::ranges::max(values) - std::ranges::min(values);
  };
  spreads.spread = range_of(allocations) / static_cast<double>(mark->counted_calls);
  spreads.live_blocks_spread = range_of(blocks);
  spreads.live_bytes_spread = range_of(bytes);
}

std::optional<std::vector<CountSite>> find_count_sites(RerunContext& context, const CellResult& cell,
                                                       const Reference* reference, SitesOf wanted) {
  const PreparedWorkload& prepared = context.runner.prepared(cell.record.workload);
  const WorkloadPlan& workload = prepared.workload();
  const auto mark =
      mark_within_reach(cell, cell.measures.allocations_per_call.value_or(0) * seconds_for_a_stack);
  if (handler_of(workload)->module_file().empty() || !workload.wants_sites || !mark) return std::nullopt;
  const auto now =
      stacks_of(context, context.runner.launch(workload, plain_glibc(), Role::twin), mark->calls, wanted);
  if (!now) return std::nullopt;
  if (reference == nullptr) return rank_count_sites(*now, std::nullopt);
  try {
    const RevivedBuild old(context.runner, workload, reference->profile, reference->run);
    return rank_count_sites(
        *now, stacks_of(context, old.launch(Role::twin, prepared.inputs()), mark->calls, wanted));
  } catch (const Error&) {
    return rank_count_sites(*now, std::nullopt);
  }
}

}  // namespace heapsoak::gate
