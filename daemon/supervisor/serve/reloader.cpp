#include "supervisor/serve/reloader.hpp"

#include <malloc.h>

#include "base/secrets.hpp"
#include "config/kinds/host.hpp"
#include "config/read_workload.hpp"

namespace heapsoak {

Reloader::Reloader(SoakContext& context, Soak& soak, std::function<Plan()> read_plan, Callback done)
    : context_(context), soak_(soak), read_plan_(std::move(read_plan)), done_(std::move(done)) {}

void Reloader::request() {
  if (context_.run.state != RunState::running) return;
  asked_again_ = attempt_.has_value();
  if (asked_again_) return;
  attempt_.emplace();
  std::vector<PreflightCheck> checks;
  try {
    const RunawayBrake brake(soak_.brake_subjects());
    checks = prepare();
  } catch (const std::exception& error) {
    attempt_->problem = error.what();
  }
  checks_.emplace(context_.loop, std::move(checks), [this] { conclude(); });
}

std::shared_ptr<PreparedWorkload> Reloader::running_workload(const std::string& workload) {
  const PreparedWorkloads& running = soak_.reconciler().prepared();
  return running.contains(workload) ? running.at(workload) : nullptr;
}

std::vector<PreflightCheck> Reloader::prepare() {
  Plan& plan = attempt_->plan = read_plan_();
  set_hosts_apart(plan);
  digest_allocators(plan, attempt_->facts);
  const Launcher launcher{plan, context_.launcher.private_folder, context_.launcher.clock};
  std::vector<PreflightCheck> checks;
  for (const AllocatorPlan& allocator : plan.allocators) {
    for (PreflightCheck& check :
         preflights_of(launcher, allocator, attempt_->facts.allocators[allocator.name], attempt_->warnings))
      checks.push_back(guarded(std::move(check), nullptr));
  }
  for (WorkloadPlan& workload : plan.workloads) {
    try {
      for (PreflightCheck& check : prepare(launcher, workload))
        checks.push_back(guarded(std::move(check), &workload));
    } catch (const Error& error) {
      blame(&workload, error);
    }
  }
  return checks;
}

std::vector<PreflightCheck> Reloader::prepare(const Launcher& launcher, WorkloadPlan& workload) {
  inspect_code(workload);
  const auto prepared = attempt_->prepared[workload.name] =
      std::make_shared<PreparedWorkload>(workload, launcher.plan.seed);
  WorkloadFacts& facts = attempt_->facts.workloads[workload.name];
  facts.terms = prepared->terms();
  const std::shared_ptr<PreparedWorkload> old = running_workload(workload.name);
  const bool is_new = !old || old->setting() != prepared->setting();
  if (is_new) prepared->pack();
  if (!handler_of(workload)->is_tried_at_reload(is_new || old->build() != prepared->build())) return {};
  return preflights_of(launcher, *prepared, facts, Strictness::any_failure);
}

// If the config still asks the same of a workload, the fault is its build's.
void Reloader::blame(const WorkloadPlan* workload, const Error& error) {
  const std::shared_ptr<PreparedWorkload> old =
      workload != nullptr ? running_workload(workload->name) : nullptr;
  if (old && old->is_defined_as(*workload, attempt_->plan.seed)) {
    attempt_->refused_builds.try_emplace(workload->name, error.what());
  } else if (attempt_->problem.empty()) {
    attempt_->problem = error.what();
  }
}

PreflightCheck Reloader::guarded(PreflightCheck check, const WorkloadPlan* workload) {
  check.take = [this, workload, take = std::move(check.take)](const PreflightOutcome& outcome) {
    try {
      take(outcome);
    } catch (const Error& error) {
      blame(workload, error);
    }
  };
  return check;
}

void Reloader::conclude() {
  if (context_.run.state != RunState::running) return;
  DaemonHealth& health = context_.run.health;
  ++health.config_reloads;
  health.config_problem = mask_url_passwords(attempt_->problem);
  if (attempt_->problem.empty()) {
    apply();
  } else {
    ++health.failed_config_reloads;
    log::warn(fmt::format("The reload is refused, and changes nothing: {}", attempt_->problem));
  }
  checks_.reset();
  attempt_.reset();
  // Modules have passed through the heap.
  ::malloc_trim(0);
  if (asked_again_) return request();
  done_();
}

void Reloader::apply() {
  Plan& plan = attempt_->plan;
  const Plan& running = *context_.run.plan;
  for (WorkloadPlan& workload : plan.workloads) {
    std::shared_ptr<PreparedWorkload>& prepared = attempt_->prepared[workload.name];
    const std::shared_ptr<PreparedWorkload> old = running_workload(workload.name);
    if (const auto refused = attempt_->refused_builds.find(workload.name);
        refused != attempt_->refused_builds.end()) {
      log::warn(fmt::format("{} goes on with its old build: {}", workload.name, refused->second));
      const WorkloadPlan& before = *std::ranges::find(running.workloads, workload.name, &WorkloadPlan::name);
      workload.builds = before.builds;
      workload.traits = before.traits;
      attempt_->facts.workloads[workload.name] = context_.run.facts.of(before);
      prepared = old;
    } else if (old && old->setting() == prepared->setting()) {
      if (old->build() != prepared->build()) {
        log::info(fmt::format("{} has changed, and is being swapped in.",
                              handler_of(workload)->module_file().string()));
        old->take_build_of(*prepared);
      }
      prepared = old;
    }
  }
  // Services may have come and gone since the config was read.
  take_services_of(running, plan);
  for (const WorkloadPlan& workload : plan.workloads) {
    if (workload.traits.found_by.empty()) continue;
    attempt_->prepared[workload.name] = running_workload(workload.name);
    attempt_->facts.workloads[workload.name] = context_.run.facts.of(workload);
  }
  if (plan.listen != running.listen)
    attempt_->warnings.emplace_back("`listen` changes only when the daemon is started again.");
  plan.listen = running.listen;
  for (const std::string& warning : attempt_->warnings) context_.warn(warning);
  context_.run.health.refused_builds = attempt_->refused_builds;
  soak_.reconciler().adopt(std::move(plan), std::move(attempt_->facts), std::move(attempt_->prepared));
  log::info(fmt::format("The config is reloaded, and has {}.", format_count(running.cell_count(), "cell")));
}

}  // namespace heapsoak
