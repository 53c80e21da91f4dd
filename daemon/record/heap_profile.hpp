#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace heapsoak {

// The live heap by stack, as estimated from sampled blocks.
struct HeapProfile {
  struct Stack {
    std::int64_t bytes = 0;
    std::int64_t blocks = 0;
    std::vector<std::int64_t> frames;  // places in the list of frames, innermost first

    bool operator==(const Stack&) const = default;
  };

  std::vector<std::string> frames;
  std::vector<Stack> stacks;  // the largest first

  bool operator==(const HeapProfile&) const = default;
};

}  // namespace heapsoak
