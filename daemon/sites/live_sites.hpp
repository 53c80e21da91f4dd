#pragma once

#include "sites/site_tracker.hpp"

namespace heapsoak {

// A SiteTracker whose naming takes a small share of the time.
class LiveSites {
 public:
  explicit LiveSites(SiteTracker tracker, std::vector<std::string> known_sites)
      : tracker_(std::move(tracker)) {
    tracker_.follow_known_sites(std::move(known_sites));
  }

  void look(std::int64_t age, std::span<const probe::Region* const> regions,
            std::span<const std::string> programs = {});
  // They may be a few looks old, unless `is_last`.
  const std::vector<Site>& current(bool is_last);

  void add_known_growth_to(KnownGrowth& growth) const { tracker_.known_sites().add_to(growth); }

  void note_live_heap(std::span<const probe::Region* const> regions);
  // Of the heap as last noted. Nothing if it has been given already or, unless `is_last`, is not due.
  std::optional<HeapProfile> take_profile(bool is_last);

 private:
  SiteTracker tracker_;
  std::vector<Site> sites_;
  bool is_stale_ = false;
  bool has_new_heap_ = false;
  Duration next_profile_ = monotonic_now() + std::chrono::seconds(2);
  Duration next_naming_ = monotonic_now() + std::chrono::seconds(2);
};

}  // namespace heapsoak
