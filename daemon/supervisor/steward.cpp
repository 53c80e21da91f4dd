#include "supervisor/steward.hpp"

#include <fmt/core.h>

#include "analysis/past.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_back_off = 1min;
// A process that lives this long ends its cell's streak.
constexpr Duration long_life = 5min;
// A cell that is due this soon goes with one that is due now, so that they share a twin.
constexpr Duration company = 500ms;

}  // namespace

Duration back_off(int streak) {
  return std::min<Duration>(longest_back_off, 1s * (1 << std::clamp(streak - 1, 0, 16)));
}

Steward::Steward(SoakContext& context, Roster& roster, LiveJudge& judge, Sources sources)
    : context_(context), roster_(roster), judge_(judge), sources_(std::move(sources)), timer_(context.loop) {
  context.process_ended = [this] { timer_.after({}, [this] { work(); }); };
}

Steward::~Steward() {
  for (const ProcessRecord& record : leaving_) context_.writer.let_go(record);
}

std::map<Steward::CellName, Steward::Cell> Steward::cells() {
  std::map<CellName, Cell> found;
  for (Crew& crew : roster_.crews()) {
    for (Member& member : crew.members()) {
      if (!member.is_twin() && !member.dismissed())
        found[{member.record().workload, member.record().allocator}] = {&crew, &member};
    }
  }
  return found;
}

Duration Steward::time_to_restart(const CellName& name, const ProcessRecord& record) {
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

void Steward::work() {
  if (context_.run.state != RunState::running) return;
  const Duration now = context_.run.elapsed = context_.elapsed();
  const std::map<CellName, Cell> present = cells();
  std::set<std::string> overdue;
  for (const auto& [name, cell] : present) {
    if (!cell.member->record().state.end) continue;
    if (!restart_at_.contains(name)) restart_at_[name] = now + time_to_restart(name, cell.member->record());
    if (restart_at_[name] <= now) overdue.insert(name.first);
  }
  for (const WorkloadPlan& workload : context_.run.plan.workloads) {
    if (!overdue.contains(workload.name)) continue;
    std::map<std::string, Past> recruits;
    for (const CellRecord& cell : cells_of(context_.run)) {
      const auto due = restart_at_.find({workload.name, cell.allocator.name});
      if (&cell.workload != &workload || due == restart_at_.end() || due->second > now + company) continue;
      recruits[cell.allocator.name] =
          past_after(judge_.last_word_on(cell), fingerprint_in(context_.run.plan, sources_, cell.process));
      const Cell& old = present.at(restart_at_.extract(due).key());
      dismiss(*old.crew, *old.member);
    }
    enlist(workload, recruits);
  }
  start_waiting_crews();
  std::optional<Duration> next;
  for (const auto& [name, time] : restart_at_) next = std::min(time, next.value_or(time));
  if (next) timer_.after(*next - now, [this] { work(); });
}

void Steward::dismiss(Crew& crew, Member& member) {
  std::list<ProcessRecord>& processes = context_.run.processes;
  const auto record = std::ranges::find(processes, member.record().id, &ProcessRecord::id);
  record->state.retired = true;
  leaving_.splice(leaving_.end(), processes, record);
  roster_.stop(member, [this, &crew, &member, record] {
    // A soak that is winding down has its own hold on every member.
    if (context_.run.state != RunState::running) return;
    if (crew.members().size() == 1) waiting_.erase(&crew);
    roster_.remove(crew, member);
    context_.writer.let_go(*record);
    leaving_.erase(record);
    start_waiting_crews();
  });
  Member* twin = crew.twin();
  const auto stays = [](const Member& each) { return !each.is_twin() && !each.dismissed(); };
  if (twin != nullptr && !twin->dismissed() && std::ranges::none_of(crew.members(), stays))
    dismiss(crew, *twin);
}

void Steward::enlist(const WorkloadPlan& workload, const std::map<std::string, Past>& recruits) {
  if (recruits.empty()) return;
  const std::int64_t number = ++last_crew_;
  const auto enter = [&](const std::string& allocator, Role role, Past past) {
    ProcessRecord& record = context_.run.processes.emplace_back(
        ProcessRecord{.workload = workload.name,
                      .allocator = allocator,
                      .role = role,
                      .state = {.crew = number, .past = std::move(past)}});
    record.state.fingerprint = fingerprint_in(context_.run.plan, sources_, record);
    context_.writer.enter(record);
  };
  if (workload.has_twin()) enter(twin_allocator(workload).name, Role::twin, {});
  for (const auto& [allocator, past] : recruits) enter(allocator, Role::timed, past);
  waiting_.insert(&roster_.add(sources_.at(workload.name), number));
}

void Steward::start_waiting_crews() {
  for (Crew* crew : std::set(waiting_)) {
    if (crew->workload().command && std::ranges::any_of(leaving_, [](const ProcessRecord& each) {
          return each.state.program.has_value() && !each.state.end;
        }))
      continue;
    waiting_.erase(crew);
    roster_.start(*crew);
  }
}

void Steward::adopt(Plan plan, Sources sources) {
  std::map<CellName, const AllocatorPlan*> wanted;
  for (const WorkloadPlan& workload : plan.workloads) {
    for (const AllocatorPlan& allocator : plan.allocators_of(workload))
      wanted[{workload.name, allocator.name}] = &allocator;
  }
  const std::map<CellName, Cell> present = cells();
  std::map<std::string, std::map<std::string, Past>> recruits;
  std::vector<Cell> outdated;
  for (const CellRecord& cell : cells_of(context_.run)) {
    const CellName name{cell.workload.name, cell.allocator.name};
    const Cell& old = present.at(name);
    if (const auto allocator = wanted.extract(name)) {
      const Source& source = *sources.at(name.first);
      const Fingerprint next = source.fingerprint_on(*allocator.mapped());
      const ProcessState& state = cell.process.state;
      // A cell that has failed need not wait to try a new build.
      const bool has_ended = state.end || (cell.counting != nullptr && cell.counting->state.end);
      const bool stays = &source == &old.crew->source() && next.setting == state.fingerprint.setting &&
                         cell.allocator.env == allocator.mapped()->env &&
                         (!has_ended || next == state.fingerprint);
      if (stays) continue;
      recruits[name.first][name.second] = past_after(judge_.last_word_on(cell), next);
    }
    streaks_.erase(name);
    restart_at_.erase(name);
    outdated.push_back(old);
  }
  for (const auto& [name, allocator] : wanted) recruits[name.first][name.second] = {};
  for (const Cell& old : outdated) dismiss(*old.crew, *old.member);
  context_.run.plan = std::move(plan);
  sources_ = std::move(sources);
  context_.writer.mark_plan_changed();
  for (Crew& crew : roster_.crews()) {
    for (Member& member : crew.members()) member.apply_limits();
  }
  for (const WorkloadPlan& workload : context_.run.plan.workloads) enlist(workload, recruits[workload.name]);
  roster_.share_cores();
  start_waiting_crews();
}

}  // namespace heapsoak
