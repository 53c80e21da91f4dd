#pragma once

#include "record/program_state.hpp"

namespace heapsoak {

// One frame of all the sites that reach it by the same callers.
struct FlameBox {
  std::string frame;
  std::size_t depth = 0;  // 0 for an outermost frame
  double start = 0;       // shares of the whole width
  double width = 0;
  std::int64_t growth_bytes = 0;
  bool allocates = false;  // it is some site's innermost frame
};

// Each box is as wide as its growth, and comes before those that it calls. The widest of siblings is first.
std::vector<FlameBox> flame_graph(const std::vector<Site>& sites);

}  // namespace heapsoak
