#pragma once

#include <map>

#include "base/units.hpp"
#include "record/program_state.hpp"

namespace heapsoak {

// Weighs the processes that the probe does not count against those that it does, by memory over time.
class Coverage {
 public:
  // `why_uncounted` is a clause, or empty for a process that is counted.
  void add(const std::string& why_uncounted, std::int64_t bytes, Duration time);
  void describe(ProgramState& state) const;

 private:
  std::map<std::string, double> weights_;
};

}  // namespace heapsoak
