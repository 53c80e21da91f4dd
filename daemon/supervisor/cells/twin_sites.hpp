#pragma once

#include <sys/mman.h>

#include "sites/live_sites.hpp"
#include "sites/probe_listener.hpp"
#include "supervisor/process/launch.hpp"

namespace heapsoak {

// Finds a module's leak sites in its counting twin.
class TwinSites {
 public:
  // Makes `launch` sample stacks for this.
  TwinSites(Launch& launch, std::vector<std::string> known_sites)
      : module_(launch.module),
        known_sites_(std::move(known_sites)),
        sites_(SiteTracker(module_.named, module_.loaded), known_sites_) {
    launch.env[probe::request_variable] = listener_.request(probe::Purpose::twin, launch.setup.clock);
  }

  void begin_period(std::int64_t calls) {
    first_call_ = calls;
    sites_ = LiveSites(SiteTracker(module_.named, module_.loaded), known_sites_);
  }

  void look(std::int64_t calls) {
    if (!region_) {
      for (ProbedProcess& arrival : listener_.take_arrivals()) region_ = std::move(arrival.region);
      // For `profile_now`.
      if (region_) ::madvise(const_cast<probe::Region*>(region_.get()), sizeof(probe::Region), MADV_DOFORK);
    }
    if (region_) sites_.look(calls - first_call_, std::array{region_.get()});
  }

  // Unknown if the twin's stacks never came.
  std::optional<std::vector<Site>> current(bool is_last) {
    return region_ ? std::optional(sites_.current(is_last)) : std::nullopt;
  }

  KnownGrowth known_growth() const {
    KnownGrowth growth;
    sites_.add_known_growth_to(growth);
    for (KnownCourse& course : growth.courses) {
      for (KnownLevel& level : course.levels) level.age += first_call_;
    }
    return growth;
  }

  // Before the module is torn down.
  void note_last_heap() {
    if (region_ && !std::exchange(has_last_heap_, true)) sites_.note_live_heap(std::array{region_.get()});
  }
  std::optional<HeapProfile> last_profile() {
    note_last_heap();
    return sites_.take_profile(true);
  }
  // It opens the files anew, since a fork that makes a page has closed them.
  HeapProfile profile_now() const {
    SiteTracker tracker(module_.named, module_.loaded);
    if (region_) tracker.note_live_heap(std::array{region_.get()});
    return tracker.profile();
  }

 private:
  ModulePaths module_;
  std::vector<std::string> known_sites_;
  std::int64_t first_call_ = 0;
  bool has_last_heap_ = false;
  ProbeListener listener_;
  std::shared_ptr<const probe::Region> region_;
  LiveSites sites_;
};

}  // namespace heapsoak
