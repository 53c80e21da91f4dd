#include "supervisor/soak.hpp"

#include "base/error.hpp"
#include "config/phases.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

constexpr Duration pause_after_failed_store = 4s;
// Every further look is a further chance of a wrong verdict.
constexpr Duration extension_step = 30s;

}  // namespace

Soak::Soak(SoakContext& context, PreparedWorkloads prepared)
    : context_(context),
      host_watcher_(context),
      scheduler_(context),
      judge_(context.run, context.writer),
      stage_timer_(context.loop),
      tick_timer_(context.loop) {
  context.host_watcher = &host_watcher_;
  for (const WorkloadPlan& workload : context.run.plan->workloads)
    scheduler_.add(prepared.at(workload.name), 0);
  const Plan& plan = *context.run.plan;
  if (plan.serving || plan.finds_services ||
      std::ranges::any_of(plan.workloads, [](const WorkloadPlan& each) { return each.traits.is_followed; }))
    reconciler_.emplace(context, scheduler_, judge_, std::move(prepared));
  if (reconciler_) follower_.emplace(context, *reconciler_, judge_);
  if (plan.serving) {
    stages_.emplace_back();
  } else {
    plan_stages();
  }
  warn_about_cores();
}

void Soak::plan_stages() {
  const std::size_t processes_in_rounds = scheduler_.rounds().members().size();
  std::vector<Runner*> flat_out;
  std::vector<unsigned> flat_out_threads;
  for (CellGroup& group : scheduler_.groups()) {
    if (group.workload().schedule == Schedule::rounds || group.workload().traits.is_only_watched) continue;
    for (const CellProcess& member : group.members()) {
      (group.workload().rate ? paced_ : flat_out).push_back(&scheduler_.runner_of(member));
      if (!group.workload().rate)
        flat_out_threads.push_back(
            cores_wanted(*context_.run.plan, context_.run.machine.cores, group.workload()));
    }
  }
  auto next = flat_out.begin();
  for (const RunPhase& phase :
       plan_phases(*context_.run.plan, context_.run.machine.cores, flat_out_threads, processes_in_rounds)) {
    const auto first = std::exchange(next, next + static_cast<std::ptrdiff_t>(phase.free_cells));
    stages_.push_back({{first, next}, phase.share_of_time});
    if (phase.jobs_for_rounds == 0) continue;
    scheduler_.rounds().set_jobs(phase.jobs_for_rounds);
    stages_.back().runners.push_back(&scheduler_.rounds());
  }
  if (stages_.empty()) stages_.emplace_back();
}

void Soak::warn_about_cores() {
  const Plan& plan = *context_.run.plan;
  const unsigned cores = context_.run.machine.cores;
  for (const WorkloadPlan& workload : plan.workloads) {
    if (workload.threads <= cores) continue;
    context_.warn(
        fmt::format("{} has {} threads and the machine has {}, so its times include waiting for a core.",
                    workload.name, workload.threads, format_count(cores, "core")));
  }
  const std::size_t at_once =
      plan.serving ? scheduler_.flat_out_threads().size() + (scheduler_.rounds().members().empty() ? 0 : 1)
                   : stages_.front().runners.size();
  if (plan.jobs > cores || at_once > cores) {
    context_.warn(
        fmt::format("More cells run at once than the machine's {}, so times include waiting for a core.",
                    format_count(cores, "core")));
  }
}

void Soak::run(const Callback& each_second) {
  paced_running_ = paced_.size();
  for (Runner* runner : paced_) {
    runner->start(context_.run.plan->duration, [this] {
      --paced_running_;
      end_stage_if_done();
    });
  }
  const bool serving = context_.run.plan->serving;
  for (CellGroup& group : scheduler_.groups()) {
    if (serving || group.workload().traits.is_only_watched) scheduler_.start(group);
  }
  if (!serving) begin_stage();
  tick_timer_.on_beat(512ms, [this, each_second] { tick(each_second); });
  context_.loop.run();
  context_.run.elapsed = context_.elapsed();
  if (context_.run.state == RunState::running) context_.run.state = RunState::completed;
}

void Soak::begin_stage() {
  const Stage& stage = stages_.front();
  std::optional<Duration> life;
  if (const std::optional<Duration> duration = context_.run.plan->duration) {
    double shares_left = 0;
    for (const Stage& each : stages_) shares_left += each.share_of_time;
    life = from_seconds(
        to_seconds(std::max(*duration + context_.run.extension - context_.elapsed(), Duration{})) *
        stage.share_of_time / shares_left);
    stage_timer_.after(*life, [this] { end_or_extend_stage(); });
    extension_before_stage_ = context_.run.extension;
  }
  stage_running_ = stage.runners.size();
  // An empty shard has no runner that could end it.
  if (stage.runners.empty()) context_.loop.post([this] { end_stage_if_done(); });
  for (Runner* runner : stage.runners) {
    runner->start(life, [this, stages_left = stages_.size()] {
      if (stages_.size() != stages_left) return;
      --stage_running_;
      end_stage_if_done();
    });
  }
}

// Each stage that is still to come keeps its share of the spare time.
void Soak::end_or_extend_stage() {
  RunRecord& run = context_.run;
  const Duration spare =
      run.plan->longest_duration.value_or(Duration{}) - *run.plan->duration - extension_before_stage_;
  const Duration step =
      std::min(extension_step, spare / std::ssize(stages_) - (run.extension - extension_before_stage_));
  const auto is_in_doubt = [&](Runner* runner) {
    return std::ranges::any_of(runner->members(),
                               [&](CellProcess* each) { return judge_.could_time_settle(each->record()); });
  };
  if (step < 1s || std::ranges::none_of(stages_.front().runners, is_in_doubt)) return end_stage();
  if (run.extension == extension_before_stage_ && !run.plan->seeks_growth)
    log::info(fmt::format(
        "A cell is still in doubt, so this goes on for up to {} more. --duration sets a fixed time.",
        format_seconds(to_seconds(spare / std::ssize(stages_)))));
  run.extension += step;
  stage_timer_.after(step, [this] { end_or_extend_stage(); });
}

bool Soak::is_watching() {
  return context_.run.plan->finds_services || std::ranges::any_of(scheduler_.groups(), [](CellGroup& group) {
           const WorkloadTraits& traits = group.workload().traits;
           return traits.is_followed ||
                  (traits.is_only_watched && std::ranges::any_of(group.members(), &CellProcess::alive));
         });
}

void Soak::end_stage_if_done() {
  if (stage_running_ == 0 && (stages_.size() > 1 || (paced_running_ == 0 && !is_watching()))) end_stage();
}

void Soak::end_stage() {
  if (std::exchange(closing_, true)) return;
  stage_timer_.cancel();
  const bool is_last = stages_.size() == 1 || context_.run.state != RunState::running;
  const bool serving = context_.run.plan->serving;
  std::vector<Runner*> runners = serving ? scheduler_.runners() : stages_.front().runners;
  if (is_last && reconciler_) reconciler_->stop();
  for (CellGroup& group : scheduler_.groups()) {
    if (serving || !is_last || !group.workload().traits.is_only_watched) continue;
    for (const CellProcess& member : group.members()) runners.push_back(&scheduler_.runner_of(member));
  }
  if (is_last) runners.insert(runners.end(), paced_.begin(), paced_.end());
  close(runners, [this, is_last] {
    if (is_last) return context_.loop.stop();
    closing_ = false;
    stages_.pop_front();
    if (context_.run.state == RunState::running) return begin_stage();
    end_stage();
  });
}

void Soak::close(const std::vector<Runner*>& runners, const Callback& done) {
  std::vector<CellProcess*> members;
  for (Runner* runner : runners) {
    runner->halt();
    for (CellProcess* member : runner->members()) members.push_back(member);
  }
  // Crews whose cells run one after another have nothing to align.
  std::vector<CellGroup*> groups;
  for (CellGroup& group : scheduler_.groups()) {
    const auto closes = [&](CellProcess& member) {
      return std::ranges::find(members, &member) != members.end();
    };
    if (std::ranges::all_of(group.members(), closes)) groups.push_back(&group);
  }
  const Callback finish = [members, done] {
    const Callback one_finished = after_all(members.size(), done);
    for (CellProcess* member : members) member->finish(one_finished);
  };
  const Callback test = [this, members, finish] { test_slowdowns(members, finish); };
  const Callback one_idle = after_all(members.size(), [this, groups, test] { align(groups, test); });
  for (CellProcess* member : members) {
    member->give_up_start();
    member->when_idle(one_idle);
  }
}

void Soak::align(std::vector<CellGroup*> groups, const Callback& done) {
  if (groups.empty()) return done();
  CellGroup* group = groups.back();
  groups.pop_back();
  group->align([this, groups, done] { align(groups, done); });
}

void Soak::test_slowdowns(std::vector<CellProcess*> members, const Callback& done) {
  if (members.empty() || context_.run.plan->serving) return done();
  CellProcess& member = *members.back();
  members.pop_back();
  const auto group = std::ranges::find(scheduler_.groups(), member.record().workload,
                                       [](const CellGroup& each) { return each.workload().name; });
  group->test_slowdown(member, [this, members, done] { test_slowdowns(members, done); });
}

void Soak::interrupt() {
  RunRecord& run = context_.run;
  if (run.state != RunState::running) return kill_all();
  run.state = run.plan->serving || (!run.plan->duration && !run.plan->calls) ? RunState::stopped
                                                                             : RunState::interrupted;
  for (CellGroup& group : scheduler_.groups())
    std::ranges::for_each(group.members(), &CellProcess::limit_time_to_end);
  end_stage();
}

void Soak::kill_all() {
  for (CellGroup& group : scheduler_.groups()) {
    for (CellProcess& member : group.members()) member.kill();
  }
}

bool Soak::ready() {
  const auto is_up = [](CellProcess* member) {
    return member->record().state.end || !member->record().samples.all().empty();
  };
  const auto all_up = [&](Runner* runner) { return std::ranges::all_of(runner->members(), is_up); };
  const bool past_first_stage = std::ranges::any_of(context_.run.processes, [](const ProcessRecord& process) {
    return process.state.end && process.state.end->kind == EndKind::finished;
  });
  // A daemon stays ready while it starts a cell again.
  was_ready_ = was_ready_ ||
               (context_.run.plan->serving
                    ? reconciler_->has_replaced_any() || std::ranges::all_of(scheduler_.runners(), all_up)
                    : std::ranges::all_of(paced_, all_up) &&
                          (past_first_stage || std::ranges::all_of(stages_.front().runners, all_up)));
  return context_.run.state == RunState::running && was_ready_;
}

void Soak::refresh() {
  context_.run.elapsed = context_.elapsed();
  for (CellGroup& group : scheduler_.groups()) {
    for (CellProcess& member : group.members()) {
      if (member.alive()) member.refresh();
    }
  }
}

std::vector<RunawayBrake::Subject> Soak::brake_subjects() {
  std::vector<RunawayBrake::Subject> subjects;
  for (CellGroup& group : scheduler_.groups()) {
    for (const CellProcess& member : group.members()) {
      if (const auto subject = member.brake_subject()) subjects.push_back(*subject);
    }
  }
  return subjects;
}

HeapProfile Soak::heap_profile_of(std::int64_t process) {
  for (CellGroup& group : scheduler_.groups()) {
    for (CellProcess& member : group.members()) {
      if (member.record().id == process) return member.heap_profile();
    }
  }
  const auto gone = std::ranges::find(context_.run.processes, process, &ProcessRecord::id);
  return gone != context_.run.processes.end() ? gone->state.profile.value_or(HeapProfile{}) : HeapProfile{};
}

void Soak::store() {
  std::string& problem = context_.run.health.store_problem;
  if (context_.elapsed() < next_store_) return;
  try {
    context_.writer.flush();
    if (!std::exchange(problem, "").empty()) log::info("The run is being stored again.");
  } catch (const Error& error) {
    next_store_ = context_.elapsed() + pause_after_failed_store;
    if (!std::exchange(problem, error.what()).empty()) return;
    log::warn(fmt::format("The run cannot be stored, and waits in memory: {}", problem));
    context_.note(fmt::format("The run could not be stored for a time: {}", problem));
  }
}

void Soak::tick(const Callback& each_second) {
  tick_timer_.on_beat(1024ms, [this, each_second] { tick(each_second); });
  refresh();
  const RunawayBrake brake(brake_subjects());
  if (follower_) follower_->work();
  judge_.work();
  store();
  each_second();
  if (!context_.run.plan->serving) end_stage_if_done();
}

}  // namespace heapsoak
