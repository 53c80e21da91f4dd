#pragma once

#include <netdb.h>

#include <memory>

#include "config/kinds/command.hpp"
#include "watcher/kept_process.hpp"

namespace heapsoak {

// Finds out whether a program is ready, a step at a time and without waiting.
class ReadyCheck {
 public:
  // Throws an Error if the check names a host that is unknown, or a port that answers before the program
  // runs.
  explicit ReadyCheck(const CommandPlan& command);

  void read_output(std::string_view bytes);
  bool passes();
  // A clause, as "nothing listened on 127.0.0.1:80".
  std::string last_failure() const { return last_failure_; }

 private:
  // Nothing while it is under way.
  std::optional<bool> connect(int wait_ms);
  bool answers_request();
  bool command_succeeds();
  bool give_up_attempt(std::string failure);

  const CommandPlan& command_;
  std::string last_failure_;
  Duration next_attempt_{};

  std::string place_;  // HOST:PORT
  std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses_{nullptr, ::freeaddrinfo};
  const addrinfo* next_address_ = nullptr;
  Descriptor socket_;
  bool has_asked_ = false;
  std::string heard_;  // the start of the answer, or the end of the output
  bool has_printed_ = false;

  std::optional<KeptProcess> process_;
  OutputTail process_output_;
};

}  // namespace heapsoak
