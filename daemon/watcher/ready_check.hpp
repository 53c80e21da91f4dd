#pragma once

#include "config/kinds/command.hpp"
#include "net/attempt.hpp"
#include "watcher/kept_process.hpp"
#include "watcher/masked_tail.hpp"

namespace heapsoak {

// Finds out whether a program is ready, a step at a time and without waiting.
class ReadyCheck {
 public:
  // Throws an Error if the check names a host that is unknown, or a port that answers before the program
  // runs. `free_ports` were just that a moment ago, so only a service of the workload's can have them.
  ReadyCheck(const CommandPlan& command, const std::vector<int>& free_ports);

  void read_output(std::string_view bytes);
  bool passes();
  // A clause, as "nothing listened on 127.0.0.1:80".
  std::string last_failure() const { return last_failure_; }

 private:
  bool command_succeeds();
  bool give_up_attempt(std::string failure, Duration pause = std::chrono::milliseconds(50));

  const CommandPlan& command_;
  Duration patience_;  // with one attempt; it doubles, so that a slow answer gets through in the end
  std::string last_failure_;
  Duration next_attempt_{};

  std::string place_;  // HOST:PORT
  std::string url_;
  std::optional<net::Attempt> attempt_;
  std::string heard_;  // the end of the output
  bool has_printed_ = false;

  std::optional<KeptProcess> process_;
  MaskedTail process_output_;
};

}  // namespace heapsoak
