#include "supervisor/turns/rounds.hpp"

namespace heapsoak {
namespace {

// A cell this many times slower than the fastest is halted, and lags. The others wait for the twin,
// since they have no counts beyond it.
constexpr int most_turn_stretch = 10;
constexpr int most_twin_turn_stretch = 30;
// After this much longer a turn gives up its place, so that a hang does not stall the other cells.
constexpr Duration patience = std::chrono::seconds(2);

}  // namespace

void Rounds::add(CellGroup& group) {
  groups_.push_back({.group = &group, .reloads = ReloadSchedule(group.workload())});
}

void Rounds::skip(const CellProcess& member) {
  std::erase_if(waiting_, [&](const Turn& turn) { return turn.member == &member; });
}

void Rounds::remove(const CellGroup& group) {
  groups_.remove_if([&](const GroupProgress& progress) { return progress.group == &group; });
}

std::vector<CellProcess*> Rounds::members() {
  std::vector<CellProcess*> all;
  for (const GroupProgress& progress : groups_) {
    for (CellProcess& member : progress.group->members()) all.push_back(&member);
  }
  return all;
}

void Rounds::start(std::optional<Duration> life, const Callback& done) {
  life_ = life;
  done_ = done;
  dispatch();
}

void Rounds::halt() {
  halted_ = true;
  waiting_.clear();
  running_.clear();
  for (CellProcess* member : members()) member->halt_all();
}

std::optional<Duration> Rounds::time_per_process() const {
  if (!life_) return std::nullopt;
  std::size_t processes = 0;
  for (const GroupProgress& progress : groups_) processes += progress.group->members().size();
  return *life_ / std::max<std::size_t>(1, processes / jobs_);
}

// How long a round of full turns takes, by the speeds seen so far.
Duration Rounds::round_time() const {
  double seconds = 0;
  for (const GroupProgress& progress : groups_) {
    double fastest = 0;
    for (const CellProcess& member : progress.group->members()) {
      if (member.alive() && !member.is_twin()) fastest = std::max(fastest, member.calls_per_running_second());
    }
    for (const CellProcess& member : progress.group->members()) {
      if (!member.alive()) continue;
      const double speed = member.calls_per_running_second();
      const double stretch = speed > 0 ? std::min<double>(fastest / speed, most_turn_stretch) : 1;
      seconds += stretch * to_seconds(progress.length);
    }
  }
  return from_seconds(seconds / jobs_);
}

void Rounds::plan_turn(GroupProgress& progress) {
  CellGroup& group = *progress.group;
  if (!progress.samples) {
    progress.samples.emplace(*context_.run.plan, group.workload().threads, life_);
    progress.began = context_.elapsed();
  }
  double fastest = 0;
  bool any_cell_lives = false;
  for (const CellProcess& member : group.members()) {
    if (member.is_twin() || !member.alive()) continue;
    any_cell_lives = true;
    fastest = std::max(fastest, member.calls_per_running_second());
  }
  const std::int64_t frontier = group.frontier();
  const CellProcess* twin = group.twin();
  progress.turn = {.until_call = frontier,
                   .sample_stride = progress.turn.sample_stride,
                   .reload_stride = progress.turn.reload_stride};
  if (!any_cell_lives || (twin != nullptr && twin->alive() && (twin->busy() || twin->calls() < frontier)))
    return;
  std::optional<Duration> whole = time_per_process();
  if (context_.run.plan->calls && fastest > 0) {
    const Duration by_calls = from_seconds(std::min(static_cast<double>(last_call()) / fastest, 1e6));
    whole = std::min(whole.value_or(by_calls), by_calls);
  }
  progress.length = turn_length(whole);
  progress.step = calls_for_turn(progress.length, fastest, progress.step, group.workload().threads);
  progress.turn.until_call = std::min(frontier + progress.step, last_call());
  const Duration period = std::max(round_time(), progress.length);
  const double per_second = static_cast<double>(progress.step) / to_seconds(period);
  progress.reloads.fill(progress.turn, age(progress), period, per_second);
  const auto choice = progress.samples->next(age(progress), frontier, progress.turn.until_call, per_second);
  progress.turn.sample_stride = choice.stride;
  progress.turn.sample_at_end = choice.at_end ? 1 : 0;
}

// A workload's cells stay together in the order, so that they meet the same noise.
void Rounds::plan_round() {
  std::vector<GroupProgress*> order;
  order.reserve(groups_.size());
  for (GroupProgress& progress : groups_) order.push_back(&progress);
  random_.shuffle(order);
  for (GroupProgress* progress : order) {
    plan_turn(*progress);
    std::vector<CellProcess*> due;
    for (CellProcess& member : progress->group->members()) {
      const bool has_work = member.alive() && !member.busy() && !member.comparing() &&
                            member.calls() < progress->turn.until_call;
      member.notice_build();
      if (has_work || (!member.started() && !member.dismissed())) due.push_back(&member);
    }
    random_.shuffle(due);
    // With the twin ahead, a cell's counts are there as soon as its turn ends.
    std::ranges::stable_partition(due, &CellProcess::is_twin);
    for (CellProcess* member : due) waiting_.push_back({progress, member});
  }
}

void Rounds::dispatch() {
  if (halted_) return;
  if (waiting_.empty() && running_.empty()) plan_round();
  if (waiting_.empty() && running_.empty()) {
    const auto is_active = [](CellProcess* each) { return each->busy() || each->comparing(); };
    if (context_.run.plan->serving || std::ranges::any_of(members(), is_active)) return;
    halted_ = true;
    return context_.loop.post(done_);
  }
  const auto threads_of = [](const Turn& turn) { return turn.progress->group->workload().threads; };
  while (!waiting_.empty() && running_.size() < jobs_) {
    unsigned threads = threads_of(waiting_.front());
    for (const Slot& slot : running_) threads += threads_of(slot.turn);
    if (!running_.empty() && threads > std::max(context_.run.machine.cores, jobs_)) return;
    running_.emplace_back(waiting_.front(), context_.loop);
    waiting_.pop_front();
    begin(running_.back().turn);
  }
}

void Rounds::begin(const Turn& turn) {
  CellProcess& member = *turn.member;
  if (!member.started()) {
    allow_for(turn, {});
    return member.start([this, &member] { release(&member); });
  }
  allow_for(turn, turn.progress->length * (member.is_twin() ? most_twin_turn_stretch : most_turn_stretch));
  member.take_turn(turn.progress->turn, [this, turn] { after_calls(turn); });
}

// Halts the turn after `time`, and later gives its place away.
void Rounds::allow_for(const Turn& turn, Duration time) {
  CellProcess* member = turn.member;
  const auto slot = std::ranges::find(running_, member, [](const Slot& each) { return each.turn.member; });
  if (slot == running_.end()) return;
  // A workload whose every call is long is waited for.
  const double speed = member->calls_per_running_second();
  const Duration wait = patience + from_seconds(speed > 0 ? 4 / speed : 0);
  slot->timer.after(time, [this, member, wait, &timer = slot->timer] {
    member->halt_turn();
    timer.after(wait, [this, member] { release(member); });
  });
}

void Rounds::after_calls(const Turn& turn) {
  if (halted_) return;
  CellProcess& member = *turn.member;
  GroupProgress& progress = *turn.progress;
  if (member.is_twin() && member.alive()) {
    progress.turn.until_call = std::min(progress.turn.until_call, progress.group->frontier());
  }
  const std::optional<std::int64_t> calls = progress.group->comparison_due(member, life_, age(progress));
  if (!calls) return release(&member);
  allow_for(turn, from_seconds(2 * static_cast<double>(*calls) / member.calls_per_running_second()));
  member.compare_with_young(*calls, [this, &member] { release(&member); });
}

void Rounds::release(const CellProcess* member) {
  running_.remove_if([&](const Slot& slot) { return slot.turn.member == member; });
  dispatch();
}

}  // namespace heapsoak
