#pragma once

#include "analysis/explained.hpp"

namespace heapsoak::explain {

// What the reports of `explain` for people have in common.

struct Suspect {
  std::string summary;
  const std::vector<std::string>& frames;
};

// A sentence, and the sites that it is about, the likeliest first.
struct Section {
  std::string heading;
  std::vector<Suspect> suspects;
};

// Of the leaks, the pins and the holes, those that there are.
std::vector<Section> sections_of(const Explanation& explanation);

// The one thing to do, or that there is nothing to blame. It agrees with the cell's verdict.
std::string headline_of(const Explanation& explanation, const CellResult* cell);

// Its notes, what to try next, and the size of the census.
std::vector<std::string> remarks_on(const Explanation& explanation, const CellResult* cell);

// Its first frame that has a line. If other sites share that, as a wrapper's is shared, also the first caller
// that they do not.
std::string label_of(const std::vector<std::string>& frames,
                     const std::vector<std::vector<std::string>>& others);

}  // namespace heapsoak::explain
