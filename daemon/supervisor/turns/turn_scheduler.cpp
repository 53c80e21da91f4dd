#include "supervisor/turns/turn_scheduler.hpp"

#include "config/phases.hpp"

namespace heapsoak {

CellGroup& TurnScheduler::add(std::shared_ptr<const PreparedWorkload> prepared, std::int64_t number) {
  CellGroup& group = groups_.emplace_back(context_, std::move(prepared), number);
  if (group.workload().schedule == Schedule::rounds) {
    rounds_.add(group);
  } else {
    for (CellProcess& member : group.members()) free_runners_.try_emplace(&member, context_, group, member);
  }
  return group;
}

void TurnScheduler::start(CellGroup& group) {
  const Plan& plan = *context_.run.plan;
  if (plan.serving) share_cores();
  if (group.workload().schedule == Schedule::rounds) return rounds_.dispatch();
  for (const CellProcess& member : group.members()) {
    if (!member.dismissed())
      runner_of(member).start(
          plan.duration ? std::optional(*plan.duration - context_.elapsed()) : std::nullopt, [] {});
  }
}

void TurnScheduler::stop(CellProcess& member, const Callback& at_rest) {
  if (free_runners_.contains(&member)) runner_of(member).halt();
  rounds_.skip(member);
  member.dismiss(at_rest);
}

void TurnScheduler::remove(CellGroup& group, CellProcess& member) {
  free_runners_.erase(&member);
  group.remove(member);
  if (group.members().empty()) {
    rounds_.remove(group);
    groups_.remove_if([&](const CellGroup& each) { return &each == &group; });
  }
  if (!context_.run.plan->serving) return;
  share_cores();
  // They may have been waiting for it.
  rounds_.dispatch();
}

std::vector<unsigned> TurnScheduler::flat_out_threads() {
  std::vector<unsigned> threads;
  for (CellGroup& group : groups_) {
    const WorkloadPlan& workload = group.workload();
    if (workload.runs_flat_out())
      threads.insert(threads.end(), group.members().size(),
                     cores_wanted(*context_.run.plan, context_.run.machine.cores, workload));
  }
  return threads;
}

void TurnScheduler::share_cores() {
  const RunRecord& run = context_.run;
  rounds_.set_jobs(plan_phases(*run.plan, run.machine.cores, flat_out_threads(), 1).back().jobs_for_rounds);
}

std::vector<Runner*> TurnScheduler::runners() {
  std::vector<Runner*> all{&rounds_};
  for (auto& [member, runner] : free_runners_) all.push_back(&runner);
  return all;
}

}  // namespace heapsoak
