#pragma once

#include <cstddef>
#include <set>
#include <vector>

namespace heapsoak::traffic {

// One thing that the load did, to be done again: a request, a named load or an input.
struct Move {
  std::size_t item = 0;
  std::set<std::size_t> dropped;  // its parts
  bool waits = false;             // for its reply, though the load's client left early
};

// Its moves share their connections and their values.
using Scene = std::vector<Move>;

// What one repeat of an experiment does.
struct Script {
  std::vector<Scene> scenes;
  bool keeps_values = false;  // the recorded ones, where the load made new ones
  bool overlaps = false;      // as many moves at once as the load made
  bool keeps_pauses = false;  // those of the load, in which the program may get on with what was asked

  std::size_t moves() const {
    std::size_t count = 0;
    for (const Scene& scene : scenes) count += scene.size();
    return count;
  }
};

}  // namespace heapsoak::traffic
