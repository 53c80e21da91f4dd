#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

struct PushTarget {
  std::string url;  // of a Pushgateway, with no slash at its end
  Settings labels;
  Duration timeout = std::chrono::seconds(10);
};

// A failure is a warning.
void push(const PushTarget& target, const RunResult& result);

}  // namespace heapsoak
