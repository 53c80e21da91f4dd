#pragma once

#include "probe/mailbox.hpp"
#include "probe/region.hpp"

namespace heapsoak {

// A region of another process. As with any HandedPages, nothing in it may be trusted.
struct ProbedProcess {
  pid_t pid = 0;  // as the kernel tells it
  std::shared_ptr<const probe::Region> region;
};

// Receives the region of every process that has loaded the probe with this listener's request.
class ProbeListener {
 public:
  // As for a Mailbox.
  explicit ProbeListener(Descriptor socket = {}) : mailbox_(std::move(socket)) {}

  // The value for probe::request_variable.
  std::string request(probe::Purpose purpose, ClockKind clock) const;

  int descriptor() const { return mailbox_.descriptor(); }
  std::vector<ProbedProcess> take_arrivals();

 private:
  Mailbox mailbox_;
};

}  // namespace heapsoak
