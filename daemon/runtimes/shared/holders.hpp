#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace heapsoak::runtimes {

// A name of the program's, and then each step from it, such as ".by_request". All elements of a container
// share the one step "[…]", so that no key of the user's is ever shown.
using HolderPath = std::vector<std::string>;

// One walk over a heap from its names, in which each object belongs to the shortest path to it.
struct HeapWalk {
  struct Reach {
    std::int64_t bytes = 0;    // with all that lies beyond
    std::int64_t objects = 0;  // at this path itself
  };

  double seconds = 0;
  std::map<HolderPath, Reach> paths;  // small ones may be left out
};

// A line has the bytes, the objects and the steps, between tabs.
std::map<HolderPath, HeapWalk::Reach> parse_paths(std::string_view lines);

struct Holder {
  std::string path;
  double bytes_per_second = 0;
};

// The containers that grow, the fastest first. Each list has the walks of one heap, in order.
std::vector<Holder> growing_holders(const std::vector<std::vector<HeapWalk>>& heaps);

}  // namespace heapsoak::runtimes
