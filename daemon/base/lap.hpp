#pragma once

#include <cstdint>

namespace heapsoak {

// What a replay must know of its trace beforehand. A lap is one pass through it.
struct Lap {
  // A power of two, as the strides of samples are, so that those fall on the ends of laps. 0 if there is no
  // trace.
  std::uint64_t calls = 0;
  bool is_cut_by_time = false;  // or else each call has as many requests
  std::uint64_t file_bytes = 0;
  std::uint64_t requests = 0;
  std::uint64_t milliseconds = 0;
  std::uint64_t slots = 0;
  std::uint64_t seats = 0;
};

}  // namespace heapsoak
