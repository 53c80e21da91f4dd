#include "supervisor/cells/slowdown_tester.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

constexpr int most_pairs = 64;
// Each part of a test may take this long, or this share of the run.
constexpr Duration usual_longest_part = 15s;
constexpr int run_time_per_part_time = 20;
constexpr std::int64_t stretches_that_fill_caches = 20;

}  // namespace

SlowdownTester::SlowdownTester(SoakContext& context, WorkerProcess& aged, Launch young, std::int64_t calls,
                               const SlowdownSuspicion& suspicion, Callback done)
    : context_(context),
      aged_(aged),
      launch_(std::move(young)),
      warming_calls_(calls),
      calls_((suspicion.mean_of_calls.value_or(0) / calls + 1) * calls),
      suspicion_(suspicion),
      done_(std::move(done)),
      runs_beside_(launch_.setup.rate > 0 && !launch_.setup.waits_for_turns),
      longest_part_(std::max(usual_longest_part, context.elapsed() / run_time_per_part_time)),
      young_limit_(context.loop),
      turns_(context.loop) {
  if (runs_beside_) aged_.take_turn({.until_call = protocol::no_end}, [] {});
  begin_young_pair();
}

void SlowdownTester::kill() {
  if (young_) young_->kill();
  if (warm_) warm_->kill(EndKind::stopped, "was stopped");
}

bool SlowdownTester::wants_pair(paired::Answer so_far) {
  pair_began_ = context_.elapsed();
  return pair_began_ - part_began_ <= longest_part_ && pairs_++ < most_pairs && !aged_.ended() &&
         context_.run.state == RunState::running && so_far == paired::Answer::not_known;
}

Duration SlowdownTester::turn_limit() const {
  // A turn that was cut short might have none of the slow calls.
  if (suspicion_.mean_of_calls) return longest_part_ / 3;
  return std::max<Duration>(100ms, context_.elapsed() - pair_began_);
}

// It leaves room for a pair at least.
std::int64_t SlowdownTester::stretches_to_warm_up() const {
  const std::int64_t stretches = suspicion_.oldest_warm_age / calls_;
  return std::min(stretches * 3 / 4, stretches - 2);
}

void SlowdownTester::begin_young_pair() {
  if (const paired::Answer answer = suspicion_.answer_by(to_young_); !wants_pair(answer)) {
    if (runs_beside_ || stretches_to_warm_up() < 1 || answer == paired::Answer::same) return conclude();
    part_began_ = context_.elapsed();
    pairs_ = 0;
    return begin_warm_pair();
  }
  const auto measuring = [this] {
    aged_.refresh();
    latency_before_ = aged_.state().latency;
  };
  young_limit_.after(longest_part_, [this] { young_->halt(); });
  young_.emplace(context_, launch_, calls_, measuring, [this] {
    young_limit_.cancel();
    if (young_->stretch().buckets.empty()) return begin_young_pair();
    if (!runs_beside_)
      return turns_.time(aged_, warming_calls_, calls_, turn_limit(),
                         std::bind_front(&SlowdownTester::end_young_pair, this));
    aged_.refresh();
    end_young_pair(aged_.state().latency.since(latency_before_));
  });
}

void SlowdownTester::add_ratio(const Histogram& aged, const Histogram& copy,
                               std::vector<double>& ratios) const {
  const auto time = suspicion_.mean_of_calls ? &Histogram::mean : &Histogram::typical;
  const std::optional<double> own = std::invoke(time, aged);
  const std::optional<double> other = std::invoke(time, copy);
  if (own && other > 0) ratios.push_back(*own / *other);
}

void SlowdownTester::end_young_pair(const Histogram& aged) {
  add_ratio(aged, young_->stretch(), to_young_);
  begin_young_pair();
}

void SlowdownTester::begin_warm_pair() {
  if (!wants_pair(paired::compare(to_warm_, suspicion_.since_warm_up)) || (warm_ && warm_->ended()))
    return conclude();
  if (!warm_) return warm_up_copy();
  if (warm_state_.latest.calls() + 2 * calls_ <= suspicion_.oldest_warm_age) return time_warm_pair();
  warm_->finish([this] { warm_up_copy(); });
}

// The aged process then runs as well, or only the copy's memory would be in the processor's caches.
void SlowdownTester::warm_up_copy() {
  warm_.reset();
  warm_state_ = {};
  const std::int64_t stretches = stretches_to_warm_up();
  warm_.emplace(context_.loop, launch_, warm_state_, context_.origin, WorkerEvents{}, [this, stretches] {
    turns_.run(*warm_, stretches * calls_, longest_part_ / 3, [this, stretches] {
      turns_.run(aged_, std::min(stretches, stretches_that_fill_caches) * warming_calls_, turn_limit(),
                 [this] { time_warm_pair(); });
    });
  });
}

void SlowdownTester::time_warm_pair() {
  turns_.time(*warm_, warming_calls_, calls_, longest_part_ / 3, [this](const Histogram& warm) {
    turns_.time(aged_, warming_calls_, calls_, turn_limit(), [this, warm](const Histogram& aged) {
      add_ratio(aged, warm, to_warm_);
      begin_warm_pair();
    });
  });
}

void SlowdownTester::conclude() {
  aged_.halt();
  if (!warm_) return aged_.when_idle(done_);
  warm_->finish([this] { aged_.when_idle(done_); });
}

}  // namespace heapsoak
