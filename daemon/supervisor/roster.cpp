#include "supervisor/roster.hpp"

#include "config/phases.hpp"

namespace heapsoak {

Crew& Roster::add(std::shared_ptr<const Source> source, std::int64_t number) {
  Crew& crew = crews_.emplace_back(context_, std::move(source), number);
  if (crew.workload().schedule == Schedule::rounds) {
    rounds_.add(crew);
  } else {
    for (Member& member : crew.members()) free_runners_.try_emplace(&member, context_, crew, member);
  }
  return crew;
}

void Roster::start(Crew& crew) {
  share_cores();
  if (crew.workload().schedule == Schedule::rounds) return rounds_.dispatch();
  for (const Member& member : crew.members()) {
    if (!member.dismissed()) runner_of(member).start(std::nullopt, [] {});
  }
}

void Roster::stop(Member& member, const Callback& at_rest) {
  if (free_runners_.contains(&member)) runner_of(member).halt();
  rounds_.skip(member);
  member.dismiss(at_rest);
}

void Roster::remove(Crew& crew, Member& member) {
  free_runners_.erase(&member);
  crew.remove(member);
  if (crew.members().empty()) {
    rounds_.remove(crew);
    crews_.remove_if([&](const Crew& each) { return &each == &crew; });
  }
  share_cores();
  // They may have been waiting for it.
  rounds_.dispatch();
}

std::vector<unsigned> Roster::flat_out_threads() {
  std::vector<unsigned> threads;
  for (Crew& crew : crews_) {
    const WorkloadPlan& workload = crew.workload();
    if (workload.schedule == Schedule::free && !workload.rate)
      threads.insert(threads.end(), crew.members().size(),
                     cores_wanted(context_.run.plan, context_.run.machine.cores, workload));
  }
  return threads;
}

void Roster::share_cores() {
  const RunRecord& run = context_.run;
  rounds_.set_jobs(plan_phases(run.plan, run.machine.cores, flat_out_threads(), 1).back().jobs_for_rounds);
}

std::vector<Runner*> Roster::runners() {
  std::vector<Runner*> all{&rounds_};
  for (auto& [member, runner] : free_runners_) all.push_back(&runner);
  return all;
}

}  // namespace heapsoak
