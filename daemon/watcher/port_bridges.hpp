#pragma once

#include <list>

#include "watcher/kept_process.hpp"

namespace heapsoak {

// Makes a container's loopback and the host's one, for some ports of TCP: once something listens on one
// side, a relay listens on the other. So nothing is published, and a port is open only when it is served.
class PortBridges {
 public:
  struct Ports {
    int outside = 0;
    int inside = 0;
  };

  PortBridges(const container::Container& container, fs::path relay, std::vector<Ports> ports)
      : container_(container), relay_(std::move(relay)), waiting_(std::move(ports)) {}

  // The first call bridges all that is served by then.
  void tend();
  std::vector<pid_t> relays() const;

 private:
  void bridge(int from, int to, bool leads_in);

  const container::Container& container_;
  fs::path relay_;
  std::vector<Ports> waiting_;
  std::list<KeptProcess> relays_;
  std::optional<Duration> first_look_;
  Duration next_look_{};
};

}  // namespace heapsoak
