#pragma once

#include <csignal>
#include <deque>

#include "base/protocol.hpp"
#include "base/shared_page.hpp"
#include "record/watch_order.hpp"

namespace heapsoak {

// The watch must end at once: the supervisor is gone or has said so, or a signal to stop has come.
struct Dismissal {
  int signal = 0;

  // A service manager sends these to every process, and waits.
  bool allows_time() const { return signal == SIGTERM || signal == SIGINT; }
};

// A watcher's end of base/protocol.hpp.
class SupervisorLink {
 public:
  SupervisorLink();

  WatchOrder read_order() const;
  ClockKind clock() const { return page_->setup.clock; }

  // Waits for a command, a signal or one of `descriptors`. Throws a Dismissal.
  void wait(std::vector<int> descriptors, Duration longest);
  // Those that are not done yet, oldest first.
  std::deque<protocol::Command>& commands() { return commands_; }
  bool has_halted(const protocol::Command& turn) const { return page_->halted_turn >= turn.turn; }

  void publish(std::int64_t age_ms, const Histogram& latency);
  static void send(protocol::Reply kind, std::string_view payload);
  template <typename Plain>
  static void send_plain(protocol::Reply kind, const Plain& payload) {
    send(kind, {reinterpret_cast<const char*>(&payload), sizeof payload});
  }
  static void send(const WatchNews& news);

 private:
  PageHeader* page_;
  Descriptor signals_;
  std::deque<protocol::Command> commands_;
};

}  // namespace heapsoak
