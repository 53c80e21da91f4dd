#include "pattern/engine.hpp"

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "base/random.hpp"

namespace heapsoak::pattern {
namespace {

void sleep_for(Duration time) {
  timespec left{time / std::chrono::seconds(1), (time % std::chrono::seconds(1)).count()};
  while (::clock_nanosleep(CLOCK_MONOTONIC, 0, &left, &left) == EINTR) continue;
}

// strerror may load a translation, and that allocates.
const char* describe(int error) { return ::strerrordesc_np(error); }

}  // namespace

bool Engine::fail(const char* format, ...) {
  va_list values;
  va_start(values, format);
  std::vsnprintf(failure_.data(), failure_.size(), format, values);
  va_end(values);
  return false;
}

bool Engine::pool_failed(std::size_t index) {
  const Refusal& refusal = pools_[index].refusal();
  return fail("pool '%s': %s of %llu bytes failed: %s", program_.pools[index].name.data(), refusal.function,
              static_cast<unsigned long long>(refusal.bytes), describe(refusal.error));
}

bool Engine::open(const ProgramView& program, const Host& host) {
  program_ = program;
  host_ = host;
  if (!pools_.reserve(program.pools.size()) || !relays_.reserve(program.thread_groups.size()) ||
      !actions_.reserve(program.steps.size())) {
    return fail("cannot map the pattern's tables: %s", describe(errno));
  }
  // Each pool has a stream of its own, so that editing one pool leaves the others' requests as they were.
  Random seeds(Random(host.seed).next() + host.thread_index);
  chances_ = Stream(seeds.next());
  for (std::size_t index = 0; index < program.pools.size(); ++index) {
    const PoolSpec& spec = program.pools[index];
    if (!pools_[index].open(spec, program.buckets, seeds.next()))
      return fail("pool '%s': cannot map its table: %s", spec.name.data(), describe(errno));
  }
  for (std::size_t index = 0; index < program.thread_groups.size(); ++index) {
    if (const int error = relays_[index].start(program.thread_groups[index]))
      return fail("cannot start the pattern's threads: %s", describe(error));
  }
  for (const Step& step : program.steps) {
    if (step.verb == Verb::purge && host.purge == nullptr)
      return fail("the pattern has a purge step, and heapsoak knows no way to purge this allocator");
    times_itself_ |= step.thread_group != no_thread || (step.verb != Verb::group && !step.timed);
  }
  timing_ = !times_itself_;
  compile_steps();
  return true;
}

void Engine::compile_steps() {
  Action* action = actions_.begin();
  for (const Step& step : program_.steps) {
    const bool acts_on_pool = step.verb != Verb::idle && step.verb != Verb::purge && step.verb != Verb::group;
    const bool is_unconditional =
        step.every == 1 && step.chance == unbounded && step.thread_group == no_thread;
    Pool& pool = pools_[step.pool];
    const Pool::Operation operation = acts_on_pool ? pool.compile(step) : nullptr;
    *action++ = {operation, is_unconditional && host_.observer == nullptr ? operation : nullptr, &pool, &step,
                 0};
  }
}

bool Engine::operate(Pool::Operation operation, std::size_t pool, const Step& step) {
  if (host_.observer != nullptr) host_.observer(pool + 1);
  const bool succeeded = operation(pools_[pool], step);
  if (host_.observer != nullptr) host_.observer(0);
  return succeeded || pool_failed(pool);
}

bool Engine::prefill() {
  const Step fill{.verb = Verb::fill};
  for (std::size_t index = 0; index < program_.pools.size(); ++index) {
    if (program_.pools[index].prefill && !operate(pools_[index].compile(fill), index, fill)) return false;
  }
  return true;
}

std::size_t Engine::table_bytes() const {
  std::size_t bytes = 0;
  for (const Pool& each : pools_) bytes += each.table().resident_bytes();
  return bytes;
}

bool Engine::call() {
  if (calls_left_ == 0) [[unlikely]]
    begin_next_phase();
  --calls_left_;
  timed_ticks_.reset();
  const bool succeeded = run_steps(&actions_[phase_->first_step], actions_.begin() + phase_->end_step, 1);
  if (times_itself_) set_timing(false);
  return succeeded;
}

// The reader has made sure that some phase repeats.
void Engine::begin_next_phase() {
  double scale = 0;
  if (times_left_ > 0) {
    scale = scale_ * phase_->growth;
  } else {
    do {
      const bool is_last = phase_ == &program_.phases.back();
      past_first_lap_ |= is_last;
      phase_ = phase_ == nullptr || is_last ? program_.phases.data() : phase_ + 1;
    } while (phase_->once && past_first_lap_);
    times_left_ = phase_->times;
    scale = phase_->scale;
  }
  --times_left_;
  calls_left_ = phase_->calls;
  if (std::exchange(scale_, scale) == scale) return;
  for (Pool& each : pools_) each.set_scale(scale);
}

// The clock is read only where timed and untimed steps meet.
void Engine::set_timing(bool running) {
  if (std::exchange(timing_, running) == running) return;
  const std::uint64_t now = host_.clock == ClockKind::cycle_counter ? read_ticks<ClockKind::cycle_counter>()
                                                                    : read_ticks<ClockKind::monotonic>();
  if (running) {
    clock_started_ = now;
  } else {
    // Two cores' counters can differ by a few ticks.
    timed_ticks_ = timed_ticks_.value_or(0) + (now > clock_started_ ? now - clock_started_ : 0);
  }
}

bool Engine::run_steps(Action* first, const Action* end, std::uint64_t times) {
  for (; times > 0; --times) {
    for (Action* action = first; action != end;) {
      const Step& step = *action->step;
      if (action->at_once != nullptr && step.timed == timing_) [[likely]] {
        if (!action->at_once(*action->pool, step)) return pool_failed(step.pool);
        ++action;
        continue;
      }
      if (is_due(*action) && !(step.thread_group == no_thread ? perform(*action) : hand_over(*action)))
        return false;
      action = actions_.begin() + step.next;
    }
  }
  return true;
}

bool Engine::is_due(Action& action) {
  if (++action.visits < action.step->every) return false;
  action.visits = 0;
  return action.step->chance == unbounded || chances_.next() <= action.step->chance;
}

bool Engine::perform(Action& action) {
  const Step& step = *action.step;
  if (step.verb == Verb::group) return run_steps(&action + 1, actions_.begin() + step.next, step.times);
  set_timing(step.timed);
  if (action.operation != nullptr) return operate(action.operation, step.pool, step);
  if (step.verb == Verb::idle) {
    sleep_for(step.idle);
  } else {
    host_.purge();
  }
  return true;
}

// Waking a thread and waiting for it is the engine's cost, so the clock runs only on the other side.
bool Engine::hand_over(Action& action) {
  struct Turn {
    Engine& engine;
    Action& action;
    bool succeeded;
  } turn{*this, action, false};
  const Relay::Job take_turn = [](void* context) {
    Turn& mine = *static_cast<Turn*>(context);
    mine.succeeded = mine.engine.perform(mine.action);
    mine.engine.set_timing(false);
  };
  set_timing(false);
  if (const int error = relays_[action.step->thread_group].run_on_next_thread(take_turn, &turn))
    return fail("cannot start a thread: %s", describe(error));
  return turn.succeeded;
}

}  // namespace heapsoak::pattern
