#pragma once

#include "container/preloading.hpp"
#include "record/watch_order.hpp"
#include "watcher/places.hpp"
#include "watcher/port_bridges.hpp"

namespace heapsoak {

// The container of a program or a service, with the workload's folder and ports.
class Berth {
 public:
  // `program` is the order's command or one of its services, with its placeholders still in it.
  Berth(const WatchOrder& order, const CommandPlan& program, const Places& places);

  // True once a program can be started. Throws an Error if the engine has failed.
  bool tend();
  // True once the container has gone.
  bool close();

  const container::Container& container() const { return container_; }
  std::vector<pid_t> relays() const { return bridges_ ? bridges_->relays() : std::vector<pid_t>(); }
  // Makes the order's libraries those in the container, and gives its command what they need. Nothing if they
  // can be loaded there, and otherwise why not.
  std::optional<std::string> settle_preloads(WatchOrder& order) const;

 private:
  std::optional<container::GuestLibrary> allocator_;
  container::Container container_;
  std::optional<PortBridges> bridges_;
};

}  // namespace heapsoak
