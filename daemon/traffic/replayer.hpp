#pragma once

#include <atomic>

#include "base/random.hpp"
#include "traffic/recording.hpp"
#include "traffic/script.hpp"

namespace heapsoak::traffic {

struct Replayed {
  struct Tally {
    std::int64_t requests = 0;
    std::int64_t astray = 0;  // whose reply had another status than the recorded one, or did not come
  };

  bool is_whole = false;
  std::vector<Tally> steps;
};

// Plays the script so many times to a loopback port. It gives up when `stops` is set.
Replayed replay(const Recording& recording, const Script& script, std::int64_t repeats, const Given& given,
                Random& random, const std::atomic<bool>& stops);

// Those that a move keeps, with `value_of` each variable in its place.
template <typename ValueOf>
std::vector<Part> parts_of(const Recording& recording, const Move& move, ValueOf value_of) {
  std::vector<Part> kept;
  for (std::size_t index = 0; const Part& part : recording.requests[move.item].parts) {
    if (move.dropped.contains(index++)) continue;
    std::string& text = kept.emplace_back(part).text;
    for (std::size_t left = part.uses.size(); left > 0; --left) {
      const Part::Use& use = part.uses[left - 1];
      text.replace(use.place, use.length, value_of(use.variable));
    }
  }
  return kept;
}

// How long a client that leaves early stays.
Duration stay_of(const Request& request);
// After one of the scene's own moves. Where moves do not overlap, it covers the requests that are left out.
Duration pause_after(const Recording& recording, const Script& script, const Scene& scene, const Move& move);

}  // namespace heapsoak::traffic
