#include "supervisor/rounds.hpp"

namespace heapsoak {
namespace {

// A cell this many times slower than the fastest is halted, and lags. The others wait for the twin,
// since they have no counts beyond it.
constexpr int most_turn_stretch = 10;
constexpr int most_twin_turn_stretch = 30;
// After this much longer a turn gives up its place, so that a hang does not stall the other cells.
constexpr Duration patience = std::chrono::seconds(2);

}  // namespace

void Rounds::add(Crew& crew) {
  courses_.push_back({.crew = &crew, .reloads = ReloadSchedule(crew.workload())});
}

void Rounds::skip(const Member& member) {
  std::erase_if(waiting_, [&](const Turn& turn) { return turn.member == &member; });
}

void Rounds::remove(const Crew& crew) {
  courses_.remove_if([&](const Course& course) { return course.crew == &crew; });
}

std::vector<Member*> Rounds::members() {
  std::vector<Member*> all;
  for (const Course& course : courses_) {
    for (Member& member : course.crew->members()) all.push_back(&member);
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
  for (Member* member : members()) member->halt_all();
}

std::optional<Duration> Rounds::time_per_process() const {
  if (!life_) return std::nullopt;
  std::size_t processes = 0;
  for (const Course& course : courses_) processes += course.crew->members().size();
  return *life_ / std::max<std::size_t>(1, processes / jobs_);
}

// How long a round of full turns takes, by the speeds seen so far.
Duration Rounds::round_time() const {
  double seconds = 0;
  for (const Course& course : courses_) {
    double fastest = 0;
    for (const Member& member : course.crew->members()) {
      if (member.alive() && !member.is_twin()) fastest = std::max(fastest, member.calls_per_running_second());
    }
    for (const Member& member : course.crew->members()) {
      if (!member.alive()) continue;
      const double speed = member.calls_per_running_second();
      const double stretch = speed > 0 ? std::min<double>(fastest / speed, most_turn_stretch) : 1;
      seconds += stretch * to_seconds(course.length);
    }
  }
  return from_seconds(seconds / jobs_);
}

void Rounds::plan_course(Course& course) {
  Crew& crew = *course.crew;
  if (!course.samples) {
    course.samples.emplace(context_.run.plan, crew.workload().threads, life_);
    course.began = context_.elapsed();
  }
  double fastest = 0;
  bool any_cell_lives = false;
  for (const Member& member : crew.members()) {
    if (member.is_twin() || !member.alive()) continue;
    any_cell_lives = true;
    fastest = std::max(fastest, member.calls_per_running_second());
  }
  const std::int64_t frontier = crew.frontier();
  const Member* twin = crew.twin();
  course.turn = {.until_call = frontier,
                 .sample_stride = course.turn.sample_stride,
                 .reload_stride = course.turn.reload_stride};
  if (!any_cell_lives || (twin != nullptr && twin->alive() && (twin->busy() || twin->calls() < frontier)))
    return;
  std::optional<Duration> whole = time_per_process();
  if (context_.run.plan.calls && fastest > 0) {
    const Duration by_calls = from_seconds(std::min(static_cast<double>(last_call()) / fastest, 1e6));
    whole = std::min(whole.value_or(by_calls), by_calls);
  }
  course.length = turn_length(whole);
  course.step = calls_for_turn(course.length, fastest, course.step, crew.workload().threads);
  course.turn.until_call = std::min(frontier + course.step, last_call());
  const Duration period = std::max(round_time(), course.length);
  const double per_second = static_cast<double>(course.step) / to_seconds(period);
  course.reloads.fill(course.turn, age(course), period, per_second);
  const auto choice = course.samples->next(age(course), frontier, course.turn.until_call, per_second);
  course.turn.sample_stride = choice.stride;
  course.turn.sample_at_end = choice.at_end ? 1 : 0;
}

// A workload's cells stay together in the order, so that they meet the same noise.
void Rounds::plan_round() {
  std::vector<Course*> order;
  order.reserve(courses_.size());
  for (Course& course : courses_) order.push_back(&course);
  random_.shuffle(order);
  for (Course* course : order) {
    plan_course(*course);
    std::vector<Member*> due;
    for (Member& member : course->crew->members()) {
      const bool has_work =
          member.alive() && !member.busy() && !member.comparing() && member.calls() < course->turn.until_call;
      member.notice_build();
      if (has_work || (!member.started() && !member.dismissed())) due.push_back(&member);
    }
    random_.shuffle(due);
    // With the twin ahead, a cell's counts are there as soon as its turn ends.
    std::ranges::stable_partition(due, &Member::is_twin);
    for (Member* member : due) waiting_.push_back({course, member});
  }
}

void Rounds::dispatch() {
  if (halted_) return;
  if (waiting_.empty() && running_.empty()) plan_round();
  if (waiting_.empty() && running_.empty()) {
    const auto is_active = [](Member* each) { return each->busy() || each->comparing(); };
    if (context_.run.plan.serving || std::ranges::any_of(members(), is_active)) return;
    halted_ = true;
    return context_.loop.post(done_);
  }
  const auto threads_of = [](const Turn& turn) { return turn.course->crew->workload().threads; };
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
  Member& member = *turn.member;
  if (!member.started()) {
    allow_for(turn, {});
    return member.start([this, &member] { release(&member); });
  }
  allow_for(turn, turn.course->length * (member.is_twin() ? most_twin_turn_stretch : most_turn_stretch));
  member.take_turn(turn.course->turn, [this, turn] { after_calls(turn); });
}

// Halts the turn after `time`, and later gives its place away.
void Rounds::allow_for(const Turn& turn, Duration time) {
  Member* member = turn.member;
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
  Member& member = *turn.member;
  Course& course = *turn.course;
  if (member.is_twin() && member.alive()) {
    course.turn.until_call = std::min(course.turn.until_call, course.crew->frontier());
  }
  const std::optional<std::int64_t> calls = course.crew->comparison_due(member, life_, age(course));
  if (!calls) return release(&member);
  allow_for(turn, from_seconds(2 * static_cast<double>(*calls) / member.calls_per_running_second()));
  member.compare_with_young(*calls, [this, &member] { release(&member); });
}

void Rounds::release(const Member* member) {
  running_.remove_if([&](const Slot& slot) { return slot.turn.member == member; });
  dispatch();
}

}  // namespace heapsoak
