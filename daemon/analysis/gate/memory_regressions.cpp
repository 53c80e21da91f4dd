#include <fmt/core.h>

#include "analysis/gate/load_work.hpp"
#include "analysis/gate/memory_change.hpp"
#include "analysis/gate/reference_judge.hpp"

namespace heapsoak::gate {
namespace {

// Allocators take memory in steps of megabytes.
constexpr double least_resident_excess = 4 * mib;

}  // namespace

double ReferenceJudge::tolerated_memory(double before) const {
  return std::max({before * tolerance_for(workload_, "resident"), least_resident_excess,
                   spreads_tolerated * reference_.nightly_wander});
}

bool ReferenceJudge::pages_are_alike() const {
  const Machine& host = result_.record.run.machine;
  return host.huge_pages == reference_.host.huge_pages && host.cores == reference_.host.cores;
}

// Empty if it could not.
std::string ReferenceJudge::how_load_could_explain(double before, double now, std::int64_t age_ms) const {
  const Profile& earlier = reference_.profile;
  const double tolerated_share = tolerated_memory(before) / before;
  if (const auto clients = clients_that_could_explain(earlier, now_, age_ms, now / before, tolerated_share))
    return fmt::format("it had {:.2f} times as many descriptors open, as if the load kept more connections",
                       *clients);
  const std::optional<BusiestNight>& busiest = reference_.busiest_night;
  if (busiest && did_as_much_with_less(*busiest, point_of(result_), tolerated_share)) return "";
  // A new build may allocate more for the same work.
  if (!changes_.same_build && served_as_much(earlier.served, now_.served)) return "";
  const auto work = work_that_could_explain(earlier, now_, age_ms, now / before, tolerated_share);
  return work ? fmt::format("it made {:.2f} times as many allocations, as if the load got through more work",
                            *work)
              : "";
}

// A command is not run again, so what else could explain its rise leaves the night in doubt.
void ReferenceJudge::report_memory(const char* measure, double before, double now,
                                   const std::string& evidence, std::int64_t age_ms) {
  std::string other_cause = workload_.traits.has_load ? how_load_could_explain(before, now, age_ms) : "";
  if (other_cause.empty() && !workload_.traits.may_be_rerun && !pages_are_alike())
    other_cause = "that host had other cores or huge pages";
  if (other_cause.empty()) return report(measure, before, now, format_bytes, evidence);
  if (reference_.is_anchor && std::ranges::count(result_.doubts, Claim::baseline, &Doubt::claim) > 0) return;
  ruling_.doubt(fmt::format(
      "{} is {}, up from {} in {}, but {}. If the rise is as it should be, `heapsoak accept` this run.",
      measure, format_bytes(now), format_bytes(before), reference_.run, other_cause));
}

// A job that ends by itself does the same work however fast it goes, so only its peak compares.
void ReferenceJudge::judge_peak_of_job() {
  if (!reference_.profile.peak || !now_.peak) return;
  const auto [before, now] =
      *(seen_.resident_bytes = {*reference_.profile.peak.number(),
                                *now_.peak.number() - excess_of_clean_pages(reference_.profile, now_)});
  if (now - before > tolerated_memory(before)) {
    report_memory("peak_resident", before, now, "over its whole life and without heapsoak's share",
                  result_.record.process.state.latest.age);
  }
}

void ReferenceJudge::judge_memory() {
  const std::optional<MemoryChange> change = memory_change(reference_.profile, now_);
  if (!change || (reference_.profile.has_exited && now_.has_exited)) return judge_peak_of_job();
  seen_.resident_bytes = {change->before, change->before + change->excess};
  const std::string evidence = workload_.has_calls()
                                   ? "at call " + format_count(change->age)
                                   : "after " + format_seconds(static_cast<double>(change->age) / 1000);
  const bool is_repeated =
      reference_.rerun && reference_.rerun->resident_excess.number() > change->excess / 2;
  const double limit = tolerated_memory(change->before);
  // What an allocator holds beyond the live bytes also follows the clock and the scheduler.
  const bool is_clear =
      change->slack_excess < change->excess / 2 || is_repeated || change->excess > 2 * limit;
  const std::string of_its_own = evidence + " and without heapsoak's share";
  if (change->excess > limit && change->least_excess > limit / 2 && is_clear) {
    if (pages_are_alike() || is_repeated || !workload_.traits.may_be_rerun)
      return report_memory("resident", change->before, change->before + change->excess, of_its_own,
                           change->age);
    report("resident", change->before, change->before + change->excess, format_bytes, of_its_own,
           "that host had other cores or huge pages, and no rerun shows it");
  } else if (std::min(change->peak_excess, change->peak_live_excess) >
             tolerated_memory(change->peak_before)) {
    report_memory("peak_resident", change->peak_before, change->peak_before + change->peak_excess, of_its_own,
                  change->age);
  }
}

}  // namespace heapsoak::gate
