#include "supervisor/serve/cell_reconciler.hpp"

#include <fmt/core.h>

#include "analysis/restarts/earlier_processes.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_back_off = 1min;
// A process that lives this long ends its cell's streak.
constexpr Duration long_life = 5min;
// A cell that is due this soon goes with one that is due now, so that they share a twin.
constexpr Duration company = 500ms;
constexpr Duration time_between_searches = 1s;
// Asking an engine takes tens of milliseconds.
constexpr int time_per_searching_time = 50;
constexpr Duration longest_between_searches = 15s;
// A service with a shorter life is in a loop, in which it must not take the time of all the others.
constexpr Duration short_life_of_service = 10s;
constexpr int longest_streak_of_service = 5;

}  // namespace

Duration back_off(int streak) {
  return std::min<Duration>(longest_back_off, 1s * (1 << std::clamp(streak - 1, 0, 16)));
}

CellReconciler::CellReconciler(SoakContext& context, TurnScheduler& scheduler, LiveJudge& judge,
                               PreparedWorkloads prepared)
    : context_(context),
      scheduler_(scheduler),
      judge_(judge),
      prepared_(std::move(prepared)),
      timer_(context.loop) {
  context.process_ended = [this] { timer_.after({}, [this] { work(); }); };
}

CellReconciler::~CellReconciler() {
  for (const ProcessRecord& record : leaving_) context_.writer.let_go(record);
}

std::map<CellReconciler::CellName, CellReconciler::Cell> CellReconciler::cells() {
  std::map<CellName, Cell> found;
  for (CellGroup& group : scheduler_.groups()) {
    for (CellProcess& member : group.members()) {
      if (!member.is_twin() && !member.dismissed())
        found[{member.record().workload, member.record().allocator}] = {&group, &member};
    }
  }
  return found;
}

Duration CellReconciler::time_to_restart(const CellName& name, const ProcessRecord& record) {
  const SampleStretch* first = record.sample_timeline.first();
  const Duration life = first != nullptr ? context_.elapsed() - Duration(first->time_ns) : Duration{};
  // A command that has done its job is run again, at most once a second.
  if (!record.state.end->is_failure()) {
    streaks_.erase(name);
    return std::max<Duration>(0s, 1s - life);
  }
  int& streak = streaks_[name];
  streak = life > long_life ? 1 : std::min(streak + 1, 100);
  log::info(fmt::format("{} on {}: starting it again in {}", name.first, name.second,
                        format_seconds(to_seconds(back_off(streak)))));
  return back_off(streak);
}

// None if it has a successor.
Duration CellReconciler::time_to_next_search(const WorkloadPlan& workload) {
  const Duration start = monotonic_now();
  if (handler_of(workload)->can_start()) return {};
  return std::clamp(time_per_searching_time * (monotonic_now() - start), time_between_searches,
                    longest_between_searches);
}

bool CellReconciler::is_service_back(const CellName& name, const ProcessRecord& record) {
  if (!running_services_.contains(name.first)) return false;
  const Duration since_end = context_.run.elapsed - Duration(record.state.latest.time_ns);
  const bool was_short = Duration(record.state.latest.running_ns) < short_life_of_service;
  int& streak = streaks_[name];
  if (was_short && streak > 0 && since_end < back_off(streak)) return false;
  streak = was_short ? std::min(streak + 1, longest_streak_of_service) : 0;
  return true;
}

void CellReconciler::work() {
  if (is_stopped()) return;
  const Duration now = context_.run.elapsed = context_.elapsed();
  const std::map<CellName, Cell> present = cells();
  std::set<std::string> overdue;
  for (const auto& [name, cell] : present) {
    const WorkloadPlan& workload = cell.group->workload();
    const bool restarts =
        workload.traits.is_only_watched ? workload.traits.is_followed : context_.run.plan->serving;
    if (!cell.member->record().state.end || !restarts || is_unable(cell.member->record().state)) continue;
    // Until it has a successor, the cell shows the life that has ended.
    if (!workload.traits.found_by.empty()) {
      if (!is_service_back(name, cell.member->record())) continue;
      restart_at_[name] = now;
    } else if (workload.traits.is_followed &&
               restart_at_.try_emplace(name, now + company).first->second <= now) {
      restart_at_[name] = now + time_to_next_search(workload);
    }
    if (!restart_at_.contains(name)) restart_at_[name] = now + time_to_restart(name, cell.member->record());
    if (restart_at_[name] <= now) overdue.insert(name.first);
  }
  for (const WorkloadPlan& workload : context_.run.plan->workloads) {
    if (!overdue.contains(workload.name)) continue;
    std::map<std::string, EarlierProcesses> newcomers;
    for (const CellRecord& cell : cells_of(context_.run)) {
      const auto due = restart_at_.find({workload.name, cell.allocator.name});
      if (&cell.workload != &workload || due == restart_at_.end() || due->second > now + company) continue;
      newcomers[cell.allocator.name] = earlier_processes_after(
          judge_.last_word_on(cell), fingerprint_in(context_.run, prepared_, cell.process));
      const Cell& old = present.at(restart_at_.extract(due).key());
      dismiss(*old.group, *old.member);
    }
    start_group(workload, newcomers);
  }
  running_services_.clear();
  start_waiting_groups();
  std::optional<Duration> next;
  for (const auto& [name, time] : restart_at_) next = std::min(time, next.value_or(time));
  if (next) timer_.after(*next - now, [this] { work(); });
}

void CellReconciler::dismiss(CellGroup& group, CellProcess& member) {
  std::list<ProcessRecord>& processes = context_.run.processes;
  const auto record = std::ranges::find(processes, member.record().id, &ProcessRecord::id);
  record->state.retired = true;
  leaving_.splice(leaving_.end(), processes, record);
  scheduler_.stop(member, [this, &group, &member, record] {
    // A soak that is winding down has its own hold on every member.
    if (is_stopped()) return;
    if (group.members().size() == 1) waiting_.erase(&group);
    scheduler_.remove(group, member);
    context_.writer.let_go(*record);
    leaving_.erase(record);
    start_waiting_groups();
  });
  CellProcess* twin = group.twin();
  const auto stays = [](const CellProcess& each) { return !each.is_twin() && !each.dismissed(); };
  if (twin != nullptr && !twin->dismissed() && std::ranges::none_of(group.members(), stays))
    dismiss(group, *twin);
}

void CellReconciler::start_group(const WorkloadPlan& workload,
                                 const std::map<std::string, EarlierProcesses>& newcomers) {
  if (newcomers.empty()) return;
  const std::int64_t number = ++last_group_;
  const auto enter = [&](const std::string& allocator, Role role, EarlierProcesses past) {
    ProcessRecord& record = context_.run.processes.emplace_back(
        ProcessRecord{.workload = workload.name,
                      .allocator = allocator,
                      .role = role,
                      .state = {.group = number, .past = std::move(past)}});
    record.state.fingerprint = fingerprint_in(context_.run, prepared_, record);
    context_.writer.enter(record);
  };
  if (workload.has_twin()) enter(twin_allocator(workload).name, Role::twin, {});
  for (const auto& [allocator, past] : newcomers) enter(allocator, Role::timed, past);
  waiting_.insert(&scheduler_.add(prepared_.at(workload.name), number));
}

void CellReconciler::start_waiting_groups() {
  for (CellGroup* group : std::set(waiting_)) {
    if (group->workload().traits.time_to_stop > Duration{} &&
        std::ranges::any_of(leaving_, [](const ProcessRecord& each) {
          return each.state.program.has_value() && !each.state.end;
        }))
      continue;
    waiting_.erase(group);
    scheduler_.start(*group);
  }
}

void CellReconciler::revise(std::vector<WorkloadPlan> arrivals, const std::set<std::string>& running,
                            const std::set<std::string>& departures) {
  RunRecord& run = context_.run;
  if (!arrivals.empty() || !departures.empty()) {
    for (const auto& [name, cell] : cells()) {
      if (!departures.contains(name.first)) continue;
      streaks_.erase(name);
      prepared_.erase(name.first);
      run.facts.workloads.erase(name.first);
      dismiss(*cell.group, *cell.member);
    }
    Plan plan = *run.plan;
    std::erase_if(plan.workloads, [&](const WorkloadPlan& each) { return departures.contains(each.name); });
    const std::size_t known = plan.workloads.size();
    for (WorkloadPlan& workload : arrivals) {
      const auto prepared = prepared_[workload.name] =
          std::make_shared<PreparedWorkload>(workload, plan.seed);
      run.facts.workloads[workload.name].terms = prepared->terms();
      const auto old = std::ranges::find(plan.workloads, workload.name, &WorkloadPlan::name);
      (old != plan.workloads.end() ? *old : plan.workloads.emplace_back()) = std::move(workload);
    }
    run.plan = std::move(plan);
    context_.writer.mark_plan_changed();
    for (const WorkloadPlan& workload : std::span(run.plan->workloads).subspan(known))
      start_group(workload, {{run.plan->allocators_of(workload).front().name, {}}});
  }
  running_services_ = running;
  work();
}

void CellReconciler::adopt(Plan plan, PlanFacts facts, PreparedWorkloads prepared) {
  std::map<CellName, const AllocatorPlan*> wanted;
  for (const WorkloadPlan& workload : plan.workloads) {
    for (const AllocatorPlan& allocator : plan.allocators_of(workload))
      wanted[{workload.name, allocator.name}] = &allocator;
  }
  const std::map<CellName, Cell> present = cells();
  std::map<std::string, std::map<std::string, EarlierProcesses>> newcomers;
  std::vector<Cell> outdated;
  for (const CellRecord& cell : cells_of(context_.run)) {
    const CellName name{cell.workload.name, cell.allocator.name};
    const Cell& old = present.at(name);
    if (const auto allocator = wanted.extract(name)) {
      const PreparedWorkload& workload = *prepared.at(name.first);
      const Fingerprint next = workload.fingerprint_on(*allocator.mapped(), facts);
      const ProcessState& state = cell.process.state;
      // A cell that has failed need not wait to try a new build.
      const bool has_ended = state.end || (cell.counting != nullptr && cell.counting->state.end);
      const bool stays = &workload == &old.group->prepared() && next.setting == state.fingerprint.setting &&
                         cell.allocator.env == allocator.mapped()->env &&
                         (!has_ended || next == state.fingerprint);
      if (stays) continue;
      newcomers[name.first][name.second] = earlier_processes_after(judge_.last_word_on(cell), next);
    }
    streaks_.erase(name);
    restart_at_.erase(name);
    outdated.push_back(old);
  }
  for (const auto& [name, allocator] : wanted) newcomers[name.first][name.second] = {};
  for (const Cell& old : outdated) dismiss(*old.group, *old.member);
  context_.run.plan = std::move(plan);
  context_.run.facts = std::move(facts);
  prepared_ = std::move(prepared);
  context_.writer.mark_plan_changed();
  for (CellGroup& group : scheduler_.groups()) {
    for (CellProcess& member : group.members()) member.apply_limits();
  }
  for (const WorkloadPlan& workload : context_.run.plan->workloads)
    start_group(workload, newcomers[workload.name]);
  scheduler_.share_cores();
  start_waiting_groups();
}

}  // namespace heapsoak
