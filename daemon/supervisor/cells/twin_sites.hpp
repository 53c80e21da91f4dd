#pragma once

#include "sites/live_sites.hpp"
#include "sites/probe_listener.hpp"
#include "supervisor/process/launch.hpp"

namespace heapsoak {

// Finds a module's leak sites in its counting twin.
class TwinSites {
 public:
  // Makes `launch` sample stacks for this.
  TwinSites(const WorkloadPlan& workload, Launch& launch)
      : workload_(workload), sites_(workload.module, workload.held_module) {
    launch.env[probe::request_variable] = listener_.request(probe::Purpose::twin, launch.setup.clock);
  }

  void begin_period(std::int64_t calls) {
    first_call_ = calls;
    sites_ = LiveSites(workload_.module, workload_.held_module);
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
  const WorkloadPlan& workload_;
  std::int64_t first_call_ = 0;
  ProbeListener listener_;
  std::shared_ptr<const probe::Region> region_;
  LiveSites sites_;
};

}  // namespace heapsoak
