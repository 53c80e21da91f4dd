#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace heapsoak {

// Says which of several loads give the program no work, from what it does during their turns.
class LoadShares {
 public:
  // The program's totals.
  struct Look {
    Duration time{};
    Duration cpu{};
    std::int64_t traffic = 0;  // any count that its clients move
  };

  explicit LoadShares(const Look& start) : last_(start) {}

  void end_turn(const std::string& load, const Look& look);
  std::vector<std::string> idle_loads() const;

 private:
  struct Share {
    std::int64_t turns = 0;
    std::int64_t turns_with_traffic = 0;
    Duration time{};
    Duration cpu{};

    double busyness() const { return time > Duration{} ? to_seconds(cpu) / to_seconds(time) : 0; }
    // The end of one load's work can fall into the turn of the next.
    bool has_traffic() const { return 4 * turns_with_traffic > turns; }
  };

  Look last_;
  std::map<std::string, Share> shares_;
};

}  // namespace heapsoak
