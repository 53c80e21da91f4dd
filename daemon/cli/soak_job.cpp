#include "cli/soak_job.hpp"

#include "analysis/judge.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/job_steps.hpp"
#include "cli/progress.hpp"
#include "cli/resume.hpp"
#include "cli/run_folder.hpp"
#include "config/read_command.hpp"
#include "export/reports.hpp"
#include "export/routes.hpp"
#include "store/run_reader.hpp"
#include "supervisor/reloader.hpp"
#include "supervisor/service_manager.hpp"

namespace heapsoak::cli {
namespace {

void make_endless(Plan& plan) {
  plan.serving = true;
  plan.duration.reset();
  plan.calls.reset();
}

Plan plan_again(const Arguments& arguments) {
  Plan plan = apply_flags(read_config(*arguments.text("CONFIG")), arguments, describe_machine(), true);
  make_endless(plan);
  check_commands(plan);
  return plan;
}

RunRecord plan_run(const Arguments& arguments, bool serving, decltype(plan_from)* make_plan) {
  RunRecord run{.heapsoak_version = version(), .machine = describe_machine()};
  run.plan = make_plan(arguments, run.machine);
  if (serving) {
    make_endless(run.plan);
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

// Makes a soak a daemon that reloads, and tells a service manager how it is doing.
class Service {
 public:
  Service(SoakContext& context, Soak& soak, const ServiceManager& manager, const Arguments& arguments)
      : soak_(soak),
        manager_(manager),
        reloader_(
            context, soak, [&arguments] { return plan_again(arguments); }, [this] { told_ready_ = false; }) {}

  void reload() {
    manager_.tell("RELOADING=1");
    reloader_.request();
  }

  void each_second() {
    manager_.tell("WATCHDOG=1");
    if (!told_ready_ && (told_ready_ = soak_.ready())) manager_.tell("READY=1");
  }

 private:
  Soak& soak_;
  const ServiceManager& manager_;
  Reloader reloader_;
  bool told_ready_ = false;
};

}  // namespace

ExitStatus soak(const Arguments& arguments, bool serving, decltype(plan_from)* make_plan) {
  // The loop runs only while these are set.
  Soak* running = nullptr;
  Service* reloadable = nullptr;
  const ServiceManager manager;
  EventLoop loop;
  if (serving) loop.on_hang_up([&] { reloadable->reload(); });
  RunRecord run = plan_run(arguments, serving, make_plan);
  loop.on_stop_signal([&](int) {
    manager.tell("STOPPING=1");
    running->interrupt();
  });
  const bool resumes = serving || arguments.has("--resume");
  const std::optional<std::string> out =
      resumes && !serving ? folder_to_resume(arguments) : arguments.text("--out");
  RunFolder::check(out, resumes);
  raise_descriptor_limit();
  std::optional<HttpServer> server;
  if (run.plan.listen) {
    server.emplace(loop, *run.plan.listen, !serving,
                   [&](std::string_view path) { return respond(path, *running); });
  }
  const Launcher launcher{run.plan, private_dir(), run.clock};
  Sources sources = make_sources(run.plan);
  try_plan(launcher, run);

  const RunFolder folder(out, resumes, run.started_at);
  if (!take_over(folder.path(), sources, run))
    return deliver(judge_run(read_run(folder.path())), folder.path());
  RunWriter writer(folder.path(), run);
  announce(run, folder.path(), server);
  {
    SoakContext context{loop, run, writer, launcher, folder.path() / "logs"};
    Soak soak(context, std::move(sources));
    std::optional<Service> service;
    if (serving) reloadable = &service.emplace(context, soak, manager, arguments);
    running = &soak;
    Progress progress(run);
    soak.run([&] {
      progress.update();
      if (service) service->each_second();
    });
  }
  server.reset();
  const ExitStatus status = conclude(run, writer, folder.path());
  return serving ? ExitStatus::pass : status;
}

ExitStatus deliver(const RunResult& result, const fs::path& folder) {
  return deliver(result.verdict, render_text(result), folder, [&] { write_reports(result, folder); });
}

}  // namespace heapsoak::cli
