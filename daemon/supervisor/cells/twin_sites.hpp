#pragma once

#include "sites/live_sites.hpp"
#include "sites/probe_listener.hpp"
#include "supervisor/process/launch.hpp"

namespace heapsoak {

// Finds a module's leak sites in its counting twin.
class TwinSites {
 public:
  // Makes `launch` sample stacks for this.
  explicit TwinSites(Launch& launch) : module_(launch.module), sites_(module_.named, module_.loaded) {
    launch.env[probe::request_variable] = listener_.request(probe::Purpose::twin, launch.setup.clock);
  }

  void begin_period(std::int64_t calls) {
    first_call_ = calls;
    sites_ = LiveSites(module_.named, module_.loaded);
  }

  void look(std::int64_t calls) {
    if (!region_) {
      for (ProbedProcess& arrival : listener_.take_arrivals()) region_ = std::move(arrival.region);
    }
    if (region_) sites_.look(calls - first_call_, std::array{region_.get()});
  }

  // Unknown if the twin's stacks never came.
  std::optional<std::vector<Site>> current(bool is_last) {
    return region_ ? std::optional(sites_.current(is_last)) : std::nullopt;
  }

 private:
  ModulePaths module_;
  std::int64_t first_call_ = 0;
  ProbeListener listener_;
  std::shared_ptr<const probe::Region> region_;
  LiveSites sites_;
};

}  // namespace heapsoak
