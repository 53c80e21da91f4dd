#include "sites/live_sites.hpp"

namespace heapsoak {

void LiveSites::look(std::int64_t age, std::span<const probe::Region* const> regions,
                     std::span<const std::string> programs) {
  if (tracker_.known_sites().wants_look(age)) tracker_.look_at_known_sites(age, regions, programs);
  if (!tracker_.wants_look(age)) return;
  tracker_.look(age, regions, programs);
  is_stale_ = true;
}

const std::vector<Site>& LiveSites::current(bool is_last) {
  const Duration start = monotonic_now();
  if (!is_stale_ || (!is_last && start < next_naming_)) return sites_;
  sites_ = tracker_.sites();
  is_stale_ = false;
  const Duration now = monotonic_now();
  next_naming_ = now + std::max<Duration>(std::chrono::seconds(2), 50 * (now - start));
  return sites_;
}

void LiveSites::note_live_heap(std::span<const probe::Region* const> regions) {
  tracker_.note_live_heap(regions);
  has_new_heap_ = true;
}

std::optional<HeapProfile> LiveSites::take_profile(bool is_last) {
  const Duration start = monotonic_now();
  if (!has_new_heap_ || (!is_last && start < next_profile_)) return std::nullopt;
  HeapProfile profile = tracker_.profile();
  has_new_heap_ = false;
  const Duration now = monotonic_now();
  // The first is slow, since it reads the debug information.
  next_profile_ =
      now + std::clamp<Duration>(200 * (now - start), std::chrono::seconds(2), std::chrono::seconds(30));
  return profile;
}

}  // namespace heapsoak
