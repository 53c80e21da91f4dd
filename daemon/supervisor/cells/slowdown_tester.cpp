#include "supervisor/cells/slowdown_tester.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

constexpr int most_pairs = 64;
// A test may take this long, or this share of the run.
constexpr Duration usual_longest_test = 15s;
constexpr int run_time_per_test_time = 20;

}  // namespace

SlowdownTester::SlowdownTester(SoakContext& context, WorkerProcess& aged, Launch young, std::int64_t calls,
                               const SlowdownSuspicion& suspicion, Callback done)
    : context_(context),
      aged_(aged),
      launch_(std::move(young)),
      calls_(calls),
      suspicion_(suspicion),
      done_(std::move(done)),
      runs_beside_(launch_.setup.rate > 0 && !launch_.setup.waits_for_turns),
      turn_limit_(context.loop) {
  if (runs_beside_) aged_.take_turn({.until_call = protocol::no_end}, [] {});
  begin_pair();
}

void SlowdownTester::kill() {
  if (young_) young_->kill();
}

void SlowdownTester::begin_pair() {
  pair_began_ = context_.elapsed();
  const bool time_is_up =
      pair_began_ - began_ > std::max(usual_longest_test, began_ / run_time_per_test_time);
  if (time_is_up || pairs_++ == most_pairs || aged_.ended() || context_.run.state != RunState::running ||
      paired::compare(ratios_, suspicion_) != paired::Answer::not_known) {
    aged_.halt();
    return aged_.when_idle(done_);
  }
  young_.emplace(
      context_, launch_, calls_, [this] { begin_measuring(); }, [this] { after_young(); });
}

// Like the young copy, it warms its caches first.
void SlowdownTester::after_young() {
  if (runs_beside_) return end_pair();
  take_aged_turn([this] {
    begin_measuring();
    take_aged_turn([this] { end_pair(); });
  });
}

void SlowdownTester::take_aged_turn(const Callback& done) {
  aged_.refresh();
  turn_limit_.after(std::max<Duration>(100ms, context_.elapsed() - pair_began_), [this] { aged_.halt(); });
  aged_.take_turn({.until_call = aged_.state().latest.calls() + calls_}, [this, done] {
    turn_limit_.cancel();
    done();
  });
}

void SlowdownTester::begin_measuring() {
  aged_.refresh();
  latency_before_ = aged_.state().latency;
}

void SlowdownTester::end_pair() {
  aged_.refresh();
  const std::optional<double> aged = aged_.state().latency.since(latency_before_).typical();
  if (aged && young_->typical_ticks() > 0) ratios_.push_back(*aged / *young_->typical_ticks());
  begin_pair();
}

}  // namespace heapsoak
