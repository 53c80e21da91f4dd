#include "cli/job_steps.hpp"

#include "base/text.hpp"
#include "base/timestamp.hpp"
#include "store/timing_store.hpp"
#include "supervisor/cells/cell_group.hpp"
#include "supervisor/prepare/preflight.hpp"

namespace heapsoak::cli {

void begin_record(RunRecord& run) {
  run.clock = choose_call_clock();
  run.started_at = format_timestamp(std::time(nullptr));
  run.processes = plan_processes(run.plan);
}

// A crash or a hang here is left for the cells to find, each under its own allocator.
void try_plan(const Launcher& launcher, RunRecord& run) {
  EventLoop loop;
  if (run.plan.serving) loop.on_hang_up([] {});
  // The job's own loop gets a stop signal too, and winds down with a report.
  loop.completes([&] { try_all(loop, launcher, run.plan, Strictness::refusal, run.warnings); });
}

ExitStatus deliver(Verdict verdict, const std::string& text, const fs::path& folder,
                   const std::function<void()>& write_files) {
  // The files come first, since standard output may be a pipe that nobody reads.
  std::optional<Error> unwritten;
  try {
    write_files();
  } catch (const Error& error) {
    unwritten = error;
  }
  std::fputs(text.c_str(), stdout);
  if (unwritten) fail("{}", unwritten->what());
  std::fputs(fmt::format("Results: {}\n", printable(folder.string())).c_str(), stdout);
  return status_of(verdict);
}

void require_soak_with_an_end(const RunRecord& run, const fs::path& folder) {
  if (run.plan.serving || compare::read_timings(folder))
    fail("{} is not from `run` or `exec`, and cannot be compared", folder.string());
}

ExitStatus status_of(Verdict verdict) {
  if (verdict == Verdict::inconclusive) return ExitStatus::inconclusive;
  return verdict == Verdict::pass ? ExitStatus::pass : ExitStatus::fail;
}

}  // namespace heapsoak::cli
