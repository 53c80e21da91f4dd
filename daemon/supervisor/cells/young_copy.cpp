#include "supervisor/cells/young_copy.hpp"

namespace heapsoak {

YoungCopy::YoungCopy(SoakContext& context, const Launch& launch, std::int64_t calls, Callback measuring,
                     Callback done)
    : calls_(calls),
      measuring_(std::move(measuring)),
      done_(std::move(done)),
      process_(context.loop, launch, state_, context.origin, {}, [this] { warm_up(); }) {}

void YoungCopy::halt() {
  halted_ = true;
  process_.halt();
}

void YoungCopy::warm_up() {
  if (halted_) return conclude();
  process_.take_turn({.until_call = calls_}, [this] { measure(); });
}

void YoungCopy::measure() {
  if (halted_) return conclude();
  process_.refresh();
  warm_up_latency_ = state_.latency;
  measuring_();
  process_.take_turn({.until_call = 2 * calls_}, [this] { conclude(); });
}

void YoungCopy::conclude() {
  process_.refresh();
  if (state_.latest.age == 2 * calls_) stretch_ = state_.latency.since(warm_up_latency_);
  process_.finish(done_);
}

}  // namespace heapsoak
