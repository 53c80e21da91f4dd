#include "cli/compare_job.hpp"

#include "base/inherited.hpp"
#include "base/log.hpp"
#include "base/version.hpp"
#include "cli/job_steps.hpp"
#include "cli/plan_flags.hpp"
#include "cli/run_folder.hpp"
#include "export/compare/reports.hpp"
#include "store/run_reader.hpp"
#include "supervisor/compare/families.hpp"

namespace heapsoak::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration usual_time_for_a_cell = 5s;
constexpr Duration longest_time_unasked = 10min;

// A config's length is usually that of a soak, so only a flag makes a comparison take longer than minutes.
void choose_length(const Arguments& arguments, Plan& plan) {
  if (arguments.has("--duration") || arguments.has("--calls")) return;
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

RunRecord plan_comparison(const Arguments& arguments) {
  RunRecord run{.heapsoak_version = version(), .machine = describe_machine()};
  run.plan = plan_from(arguments, run.machine);
  if (run.plan.shard) fail("--shard: a comparison needs all of its cells on one machine");
  if (arguments.has("--listen") && run.plan.listen)
    run.warnings.emplace_back("--listen has no effect: a comparison serves no metrics.");
  for (std::string& warning : compare::adapt_plan(run.plan)) run.warnings.push_back(std::move(warning));
  for (const WorkloadPlan& workload : run.plan.workloads) {
    if (workload.threads <= run.machine.cores) continue;
    run.warnings.push_back(
        fmt::format("The times of {} include waiting for a core: it has more threads than the machine's {}.",
                    workload.name, format_count(run.machine.cores, "core")));
  }
  choose_length(arguments, run.plan);
  begin_record(run);
  return run;
}

}  // namespace

ExitStatus run_comparison(const Arguments& arguments) {
  EventLoop loop;
  RunRecord run = plan_comparison(arguments);
  // From here a signal waits for the loop, so that it ends the comparison with a report.
  loop.on_stop_signal([](int) {});
  RunFolder::check(arguments.text("--out"), false);
  raise_descriptor_limit(descriptors_needed(run.plan, run.plan.distinct_allocators().size()));
  const Launcher launcher{
      .plan = run.plan, .private_folder = private_dir(), .clock = run.clock, .times_fresh_instances = false};
  const PreparedWorkloads prepared = prepare_workloads(run.plan);
  try_plan(launcher, run);

  const RunFolder folder(arguments.text("--out"), false, run.started_at);
  RunWriter writer(folder.path(), run);
  compare::Timings timings;
  std::optional<compare::TimingWriter> timing_writer(std::in_place, folder.path(), timings);
  for (const std::string& warning : run.warnings) log::warn(warning);
  log::info(fmt::format("Comparing {} {}, into {}", format_count(run.plan.cell_count(), "cell"),
                        describe_length(run.plan), folder.path().string()));
  compare::CompareContext context{
      loop, run, timings, writer, *timing_writer, launcher, folder.path() / "logs"};
  compare::compare_families(context, prepared);
  try {
    timing_writer->flush();
    timing_writer.reset();
    writer.close();
  } catch (const Error& error) {
    log::warn(fmt::format("The end of the comparison could not be stored: {}", error.what()));
    deliver(compare::judge_comparison(run, timings), folder.path());
    throw;
  }
  // The reports come from run.db, as `report` would make them.
  const RunRecord stored = read_run(folder.path());
  const compare::Timings stored_timings = compare::read_timings(folder.path()).value();
  return deliver(compare::judge_comparison(stored, stored_timings), folder.path());
}

ExitStatus deliver(const compare::CompareResult& result, const fs::path& folder) {
  return deliver(result.run.verdict, render_text(result), folder, [&] { write_reports(result, folder); });
}

}  // namespace heapsoak::cli
