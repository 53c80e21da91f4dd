#include "watcher/load_shares.hpp"

#include <algorithm>

namespace heapsoak {

void LoadShares::end_turn(const std::string& load, const Look& look) {
  Share& share = shares_[load];
  ++share.turns;
  share.turns_with_traffic += look.traffic > last_.traffic ? 1 : 0;
  share.time += look.time - last_.time;
  share.cpu += std::max(Duration{}, look.cpu - last_.cpu);
  last_ = look;
}

std::vector<std::string> LoadShares::idle_loads() const {
  // Work that comes by another way, such as a queue, shows in its CPU time.
  constexpr double share_of_busiest = 0.25;
  double busiest = 0;
  for (const auto& [name, share] : shares_)
    busiest = std::max(busiest, share.has_traffic() ? share.busyness() : 0);
  std::vector<std::string> idle;
  for (const auto& [name, share] : shares_) {
    if (!share.has_traffic() && share.busyness() < share_of_busiest * busiest) idle.push_back(name);
  }
  return idle;
}

}  // namespace heapsoak
