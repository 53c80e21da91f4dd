#include "jobs/job.hpp"

#include "base/error.hpp"
#include "base/inherited.hpp"
#include "base/log.hpp"
#include "base/timestamp.hpp"
#include "base/version.hpp"
#include "repository/repository.hpp"
#include "store/run_reader.hpp"
#include "supervisor/cells/cell_group.hpp"
#include "supervisor/prepare/preflight.hpp"

namespace heapsoak {

Job::Job(const Plan& plan, const JobOptions& options, const JobRequests& asked, LaunchStyle style)
    : requests(asked),
      run{.heapsoak_version = version(),
          .plan = plan,
          .machine = describe_machine(),
          .clock = choose_call_clock(),
          .started_at = format_timestamp(std::time(nullptr)),
          .warnings = options.warnings,
          .processes = plan_processes(plan),
          .job = options.job,
          .commit = options.step_at ? options.step_at : git::commit_for(plan.config_file)},
      destination(options.destination, plan.serving),
      launcher{*run.plan, options.private_folder, run.clock, style},
      is_step_(options.step_at) {}

void Job::prepare(std::size_t processes_at_once) {
  raise_descriptor_limit(descriptors_needed(*run.plan, processes_at_once));
  prepared = prepare_workloads(*run.plan, run.facts);
  // The job's own loop sees a request to stop too, and winds down with a report. A crash or a hang here is
  // left for the cells to find, each under its own allocator.
  EventLoop own;
  own.completes(requests, [&] {
    run_preflight(own, launcher, prepared, Strictness::refusal, run.facts, run.warnings);
  });
  folder.emplace(destination.open(run.started_at));
}

RunWriter& Job::begin_storing(std::string_view doing) {
  writer_.emplace(folder->path(), run);
  if (is_step_) return *writer_;
  for (const std::string& warning : run.warnings) log::warn(warning);
  log::info(fmt::format("{} {} {}, into {}", doing, format_count(run.plan->cell_count(), "cell"),
                        describe_length(*run.plan), folder->path().string()));
  return *writer_;
}

JobOutcome Job::finish(const Callback& flush_more) {
  try {
    flush_more();
    if (writer_) writer_->close();
  } catch (const Error& error) {
    log::warn(fmt::format("The end of the run could not be stored: {}", error.what()));
    return {run, folder->path(), error.what()};
  }
  writer_.reset();
  return {read_run(folder->path()), folder->path()};
}

}  // namespace heapsoak
