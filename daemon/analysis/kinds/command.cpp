#include "analysis/kinds/command.hpp"

namespace heapsoak {

bool has_exited_early(const CellRecord& cell) {
  const ProcessState& state = cell.process.state;
  return has_exited_by_itself(state) && state.time_asked_for &&
         std::chrono::milliseconds(state.latest.age) < *state.time_asked_for / 2;
}

}  // namespace heapsoak
