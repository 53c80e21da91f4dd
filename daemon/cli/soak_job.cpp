#include "cli/soak_job.hpp"

#include "analysis/judge.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/job_steps.hpp"
#include "cli/progress.hpp"
#include "cli/run_folder.hpp"
#include "config/read_command.hpp"
#include "export/reports.hpp"
#include "export/routes.hpp"
#include "store/run_reader.hpp"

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
  begin_record(run);
  return run;
}

void announce(const RunRecord& run, const fs::path& folder, const std::optional<HttpServer>& server) {
  const Plan& plan = run.plan;
  for (const std::string& warning : run.warnings) log::warn(warning);
  log::info(fmt::format("Soaking {} {}, into {}", format_count(plan.cell_count(), "cell"),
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
  const Launcher launcher{run.plan, private_dir(), run.clock};
  try_plan(launcher, run);
  std::vector<Descriptor> inputs = pack_all_inputs(run.plan);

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
  return deliver(result.verdict, render_text(result), folder, [&] { write_reports(result, folder); });
}

}  // namespace heapsoak::cli
