#include "cli/soak_job.hpp"

#include <fmt/chrono.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/judge.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/progress.hpp"
#include "cli/run_folder.hpp"
#include "config/read_command.hpp"
#include "export/reports.hpp"
#include "export/routes.hpp"
#include "store/run_reader.hpp"
#include "supervisor/preflight.hpp"

namespace heapsoak::cli {
namespace {

RunRecord plan_run(const Arguments& arguments, bool serving, decltype(plan_from)* make_plan) {
  RunRecord run{.heapsoak_version = version(), .machine = describe_machine()};
  run.plan = make_plan(arguments, run.machine);
  run.plan.serving = serving;
  if (serving) {
    run.plan.duration.reset();
    run.plan.calls.reset();
  } else if (!run.plan.duration && !run.plan.calls) {
    fail(
        "{}: the run has no end: set `duration` or `calls`, pass --duration or --calls, or use `heapsoak "
        "serve`",
        run.plan.config_file.string());
  }
  check_commands(run.plan);
  const bool has_budget =
      std::ranges::any_of(run.plan.workloads, [](const WorkloadPlan& each) { return !each.budget.empty(); });
  if (!run.plan.checks.trend && !has_budget)
    run.warnings.emplace_back("Only budgets are checked, and no workload has one.");
  run.clock = choose_call_clock();
  run.started_at = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
  run.processes = plan_processes(run.plan);
  return run;
}

// A crash or a hang here is left for the cells to find, each under its own allocator.
void try_plan(const Launcher& launcher, RunRecord& run) {
  struct Interrupted {};
  EventLoop loop;
  loop.on_stop_signal([](int) { throw Interrupted(); });
  try {
    for (AllocatorPlan& allocator : run.plan.allocators) {
      for (std::string& warning : prove_allocator(loop, launcher, allocator))
        run.warnings.push_back(std::move(warning));
    }
    for (const WorkloadPlan& workload : run.plan.workloads) try_workload(loop, launcher, workload);
  } catch (const Interrupted&) {
    // The soak's own loop has the signal too, and winds down with a report.
    return;
  }
}

// Each process takes four descriptors.
void raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 16384));
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

void announce(const RunRecord& run, const fs::path& folder, const std::optional<HttpServer>& server) {
  const Plan& plan = run.plan;
  for (const std::string& warning : run.warnings) log::warn(warning);
  log::info(fmt::format("Soaking {} {}, into {}",
                        format_count(plan.workloads.size() * plan.allocators.size(), "cell"),
                        describe_length(plan), folder.string()));
  if (!server) return;
  if (!plan.listen->asked_for && server->port() != plan.listen->port) {
    log::warn(fmt::format("Port {} is taken, so this run uses port {}.", plan.listen->port, server->port()));
  }
  log::info(fmt::format("Metrics are at {}/metrics", server->url()));
}

// The reports come from run.db, as `report` would make them, unless it could not be written.
ExitStatus conclude(const RunRecord& run, RunWriter& writer, const fs::path& folder) {
  try {
    writer.close();
  } catch (const Error& error) {
    log::warn(fmt::format("The end of the run could not be stored: {}", error.what()));
    deliver(judge_run(run), folder);
    throw;
  }
  const RunRecord stored = read_run(folder);
  return deliver(judge_run(stored), folder);
}

}  // namespace

ExitStatus soak(const Arguments& arguments, bool serving, decltype(plan_from)* make_plan) {
  // The loop runs only while this is set.
  Soak* running = nullptr;
  EventLoop loop;
  RunRecord run = plan_run(arguments, serving, make_plan);
  loop.on_stop_signal([&](int) { running->interrupt(); });
  RunFolder::check(arguments.text("--out"), serving);
  raise_descriptor_limit();
  std::optional<HttpServer> server;
  if (run.plan.listen) {
    server.emplace(loop, *run.plan.listen, !serving,
                   [&](std::string_view path) { return respond(path, *running); });
  }
  const Launcher launcher{run.plan, private_dir(), run.clock.kind};
  try_plan(launcher, run);
  std::vector<Descriptor> inputs;
  inputs.reserve(run.plan.workloads.size());
  for (const WorkloadPlan& workload : run.plan.workloads)
    inputs.push_back(pack_inputs(workload, run.plan.seed));

  const RunFolder folder(arguments.text("--out"), serving, run.started_at);
  RunWriter writer(folder.path(), run);
  announce(run, folder.path(), server);
  {
    SoakContext context{loop, run, writer, launcher, folder.path() / "logs"};
    Soak soak(context, std::move(inputs));
    running = &soak;
    Progress progress(run);
    soak.run([&] { progress.update(); });
  }
  server.reset();
  const ExitStatus status = conclude(run, writer, folder.path());
  return serving ? ExitStatus::pass : status;
}

ExitStatus deliver(const RunResult& result, const fs::path& folder) {
  // The files come first, since standard output may be a pipe that nobody reads.
  std::optional<Error> unwritten;
  try {
    write_reports(result, folder);
  } catch (const Error& error) {
    unwritten = error;
  }
  std::fputs(render_text(result).c_str(), stdout);
  if (unwritten) fail("{}", unwritten->what());
  std::fputs(fmt::format("Results: {}\n", printable(folder.string())).c_str(), stdout);
  if (result.verdict == Verdict::inconclusive) return ExitStatus::inconclusive;
  return result.verdict == Verdict::pass ? ExitStatus::pass : ExitStatus::fail;
}

}  // namespace heapsoak::cli
