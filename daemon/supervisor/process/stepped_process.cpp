#include "supervisor/process/stepped_process.hpp"

namespace heapsoak::compare {

SteppedProcess::SteppedProcess(EventLoop& loop, const Launch& launch, ProcessState& state, Duration origin,
                               OutputLog& log, WorkerEvents events)
    : loop_(loop), process_(loop, launch, state, origin, with_own_events(std::move(events), log), [&loop] {
        loop.stop();
      }) {
  loop_.run();
}

WorkerEvents SteppedProcess::with_own_events(WorkerEvents events, OutputLog& log) {
  events.turn_done = [this](const protocol::TurnDone& done) { done_ = done; };
  events.output = [&log](std::string_view bytes) { log.append(bytes); };
  return events;
}

std::optional<protocol::TurnDone> SteppedProcess::take_turn(const protocol::Command& turn) {
  done_.reset();
  process_.take_turn(turn, [this] { loop_.stop(); });
  loop_.run();
  process_.refresh();
  return process_.ended() ? std::nullopt : done_;
}

void SteppedProcess::finish() {
  process_.finish([this] { loop_.stop(); });
  loop_.run();
}

}  // namespace heapsoak::compare
