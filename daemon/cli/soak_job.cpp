#include "cli/soak_job.hpp"

#include "analysis/judge.hpp"
#include "base/inherited.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/baselines.hpp"
#include "cli/destination.hpp"
#include "cli/gate_job.hpp"
#include "cli/job_steps.hpp"
#include "cli/progress.hpp"
#include "cli/push.hpp"
#include "cli/resume.hpp"
#include "config/phases.hpp"
#include "config/preloadable.hpp"
#include "config/read_command.hpp"
#include "export/reports.hpp"
#include "http/routes.hpp"
#include "store/run_reader.hpp"
#include "supervisor/gate/keep_build.hpp"
#include "supervisor/prepare/preflight.hpp"
#include "supervisor/serve/reloader.hpp"
#include "supervisor/serve/service_manager.hpp"

namespace heapsoak::cli {
namespace {

Plan plan_again(const Arguments& arguments) {
  const Machine machine = describe_machine();
  Plan plan = apply_flags(read_config(*arguments.text("CONFIG")), arguments, machine,
                          {.serving = true, .leaves_modules_unread = true});
  raise_descriptor_limit(descriptors_needed(plan, most_processes_at_once(plan, machine.cores)));
  check_commands(plan);
  return plan;
}

RunRecord plan_run(const Arguments& arguments, bool serving, decltype(plan_from)* make_plan) {
  RunRecord run{.heapsoak_version = version(), .machine = describe_machine()};
  run.plan =
      serving ? apply_flags(read_config(*arguments.text("CONFIG")), arguments, run.machine, {.serving = true})
              : make_plan(arguments, run.machine);
  if (!serving && !run.plan.duration && !run.plan.calls) {
    fail(
        "{}: the run has no end: set `duration` or `calls`, pass --duration or --calls, or use `heapsoak serve`",
        run.plan.config_file.string());
  }
  check_commands(run.plan);
  const bool has_budget =
      std::ranges::any_of(run.plan.workloads, [](const WorkloadPlan& each) { return !each.budget.empty(); });
  if (!run.plan.checks.trend && !run.plan.checks.regression && !has_budget && !run.plan.workloads.empty())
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

void close_store(const RunRecord& run, RunWriter& writer, const fs::path& folder) {
  try {
    writer.close();
  } catch (const Error& error) {
    log::warn(fmt::format("The end of the run could not be stored: {}", error.what()));
    deliver(judge_run(run), folder);
    throw;
  }
}

// A program that has had no trial start fails as one would: under the first allocator, before it was ever
// ready.
const ProcessEnd* failed_start_in(const RunRecord& run) {
  if (run.plan.tries_commands) return nullptr;
  const ProcessRecord& first = run.processes.front();
  const bool has_no_check = run.plan.workloads.front().command->ready.kind == ReadyKind::none;
  const std::optional<ProcessEnd>& end = first.state.end;
  if (!end || end->kind != EndKind::refused) return nullptr;
  return end->cause.ends_with(sanitizer_advice) || (!has_no_check && first.samples.all().empty()) ? &*end
                                                                                                  : nullptr;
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
    if (soak_.ready() && !std::exchange(told_ready_, true)) manager_.tell("READY=1");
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
  const Destination destination(arguments, serving);
  const Push push(arguments);
  gate::Gate gate = choose_baselines(arguments, run.plan, destination.resumed());
  raise_descriptor_limit(descriptors_needed(run.plan, most_processes_at_once(run.plan, run.machine.cores)));
  std::optional<HttpServer> server;
  if (run.plan.listen) {
    server.emplace(loop, *run.plan.listen, !serving, arguments.all("--allow-host"),
                   [&](std::string_view path) { return respond(path, *running); });
  }
  const Launcher launcher{run.plan, private_dir(), run.clock};
  PreparedWorkloads prepared = prepare_workloads(run.plan);
  try_plan(launcher, run);

  const RunFolder folder = destination.open(run.started_at);
  if (take_over(folder.path(), prepared, run)) {
    if (!serving) gate::keep_build(run, folder.path());
    RunWriter writer(folder.path(), run);
    announce(run, folder.path(), server);
    {
      SoakContext context{loop, run, writer, launcher, folder.path() / "logs"};
      // A daemon's prepared workloads come and go.
      Soak soak(context, serving ? std::exchange(prepared, {}) : prepared);
      std::optional<Service> service;
      if (serving) reloadable = &service.emplace(context, soak, manager, arguments);
      running = &soak;
      if (!serving) {
        context.process_ended = [&] {
          if (run.state == RunState::running && failed_start_in(run) != nullptr) soak.interrupt();
        };
      }
      Progress progress(run);
      soak.run([&] {
        progress.update();
        if (service) service->each_second();
      });
    }
    close_store(run, writer, folder.path());
  }
  if (const ProcessEnd* end = failed_start_in(run)) {
    if (run.elapsed_earlier == Duration{}) destination.withdraw(folder, run);
    fail("exec: workload '{}': {}", run.plan.workloads.front().name, describe(*end));
  }
  server.reset();
  // The reports come from run.db, as `report` would make them.
  RunRecord stored = read_run(folder.path());
  if (stored.state == RunState::completed && !stored.gate)
    close_gate(stored, std::move(gate), folder.path(), launcher, prepared, !arguments.has("--no-rerun"));
  const RunResult result = judge_run(stored);
  const ExitStatus status = deliver(result, folder.path());
  push.send(result);
  return serving ? ExitStatus::pass : status;
}

ExitStatus deliver(const RunResult& result, const fs::path& folder) {
  return deliver(result.verdict, render_text(result), folder, [&] { write_reports(result, folder); });
}

}  // namespace heapsoak::cli
