#include "supervisor/turns/free_runner.hpp"

namespace heapsoak {
namespace {

constexpr Duration first_free_turn = std::chrono::milliseconds(4);

}  // namespace

FreeRunner::FreeRunner(SoakContext& context, CellGroup& group, CellProcess& member)
    : context_(context), group_(group), member_(member), timer_(context.loop), reloads_(group.workload()) {}

void FreeRunner::start(std::optional<Duration> life, const Callback& done) {
  life_ = life;
  done_ = done;
  if (!context_.run.plan->duration_is_default) member_.record().state.time_asked_for = life;
  turn_ = first_free_turn;
  longest_turn_ = longest_free_turn(*context_.run.plan);
  samples_.emplace(*context_.run.plan, group_.workload().threads, life);
  member_.start([this] {
    if (halted_) return;
    began_ = context_.elapsed();
    queue_turn();
    schedule_next_turn();
  });
}

void FreeRunner::halt() {
  halted_ = true;
  timer_.cancel();
  member_.halt_all();
}

void FreeRunner::queue_turn() {
  const Plan& plan = *context_.run.plan;
  const double measured = member_.calls_per_running_second();
  const double speed = measured > 0 ? measured : group_.workload().rate.value_or(0);
  const std::int64_t until = plan.calls.value_or(protocol::no_end);
  // With no speed to go by, it could be anything: then the run is sampled as if this turn were all of it.
  const auto expected =
      speed > 0 ? member_.calls() + static_cast<std::int64_t>(speed * to_seconds(turn_)) : until;
  protocol::Command turn{.until_call = until};
  if (speed > 0 || plan.calls) {
    const auto choice =
        samples_->next(context_.elapsed() - began_, member_.calls(), std::min(until, expected), speed);
    turn.sample_stride = choice.stride;
    turn.sample_at_end = choice.at_end ? 1 : 0;
  }
  reloads_.fill(turn, context_.elapsed() - began_, longest_turn_, speed);
  member_.notice_build();
  ++queued_;
  member_.take_turn(turn, [this] { on_turn_done(); });
}

void FreeRunner::schedule_next_turn() {
  timer_.on_beat(turn_, [this] {
    turn_ = std::min(2 * turn_, longest_turn_);
    queue_turn();
    member_.halt_turn();
  });
}

void FreeRunner::on_turn_done() {
  --queued_;
  if (halted_) return member_.halt_turn();
  if (!member_.alive() || member_.calls() >= context_.run.plan->calls.value_or(protocol::no_end)) {
    halt();
    return member_.when_idle(done_);
  }
  if (queued_ == 0) queue_turn();
  schedule_next_turn();
  if (const auto calls = group_.comparison_due(member_, life_, context_.elapsed() - began_)) {
    member_.compare_with_young(*calls, [] {});
  }
}

}  // namespace heapsoak
