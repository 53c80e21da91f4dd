#include "jobs/compare.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "experiments/compare/families.hpp"
#include "jobs/restarts.hpp"
#include "store/tuning_store.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

constexpr Duration usual_time_for_a_cell = 5s;
constexpr Duration longest_time_unasked = 10min;

// A config's length is usually that of a soak, and a comparison takes minutes.
void choose_length(Plan& plan) {
  if (plan.duration > longest_time_unasked) {
    log::info(fmt::format("The config's duration of {} is left to soaks; --duration sets a comparison's.",
                          format_seconds(to_seconds(*plan.duration))));
    plan.duration.reset();
  }
  if (plan.duration) return;
  plan.duration = std::min(
      usual_time_for_a_cell * std::max<std::int64_t>(2, static_cast<std::int64_t>(plan.cell_count())),
      longest_time_unasked);
}

}  // namespace

CompareOutcome run_comparison(const Plan& plan, const CompareOptions& options, const JobRequests& requests) {
  if (plan.shard) fail("--shard: a comparison needs all of its cells on one machine");
  Plan adapted = plan;
  const std::vector<std::string> warnings = compare::adapt_plan(adapted);
  if (!options.keeps_length ||
      (!adapted.duration && !std::ranges::all_of(adapted.workloads, &WorkloadPlan::has_calls)))
    choose_length(adapted);
  Job job(adapted, options, requests, LaunchStyle::stepped);
  job.run.job = JobKind::compare;
  job.run.warnings.insert(job.run.warnings.end(), warnings.begin(), warnings.end());
  for (const WorkloadPlan& workload : adapted.workloads) {
    if (workload.threads <= job.run.machine.cores) continue;
    job.run.warnings.push_back(
        fmt::format("The times of {} include waiting for a core: it has more threads than the machine's {}.",
                    workload.name, format_count(job.run.machine.cores, "core")));
  }
  warn_of_restarts(adapted, "compare");
  job.prepare(adapted.distinct_allocators().size());
  RunWriter& writer = job.begin_storing("Comparing");
  const fs::path& folder = job.folder->path();
  compare::Timings timings;
  tune::Tunings commands;
  std::optional<compare::TimingWriter> timing_writer(std::in_place, folder, timings);
  experiments::Runner runner(job.launcher, job.prepared, requests, folder);
  compare::CompareContext context{runner, job.run, timings, commands, writer, *timing_writer};
  compare::compare_families(context);
  JobOutcome outcome = job.finish([&] {
    timing_writer->flush();
    timing_writer.reset();
    for (const tune::Tuning& command : commands) tune::write_tuning(folder, command);
  });
  if (outcome.not_stored_because.empty()) timings = compare::read_timings(folder).value();
  return {std::move(outcome), timings, commands};
}

}  // namespace heapsoak
