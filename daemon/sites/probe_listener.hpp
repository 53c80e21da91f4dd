#pragma once

#include <memory>
#include <vector>

#include "base/files.hpp"
#include "probe/region.hpp"

namespace heapsoak {

// A region of another process, mapped for reading. That process can write anything there, so no size or index
// in it may be trusted.
struct ProbedProcess {
  pid_t pid = 0;  // as the kernel tells it
  std::shared_ptr<const probe::Region> region;
};

// Receives the region of every process that has loaded the probe with this listener's request.
class ProbeListener {
 public:
  ProbeListener();

  // The value for probe::request_variable.
  std::string request(probe::Purpose purpose, ClockKind clock) const;

  // Readable when a region waits. A process that finds a few waiting already waits too.
  int descriptor() const { return socket_.get(); }
  std::vector<ProbedProcess> take_arrivals();

 private:
  std::string name_;
  std::string password_;  // anyone can list the names of sockets
  Descriptor socket_;
};

}  // namespace heapsoak
