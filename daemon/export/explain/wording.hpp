#pragma once

#include "analysis/explained.hpp"
#include "export/document/document.hpp"

namespace heapsoak::explain {

// Of the leaks, the pins and the holes, those that there are, the likeliest first.
void add_suspects(const Explanation& explanation, doc::Blocks& blocks);

// The one thing to do, or that there is nothing to blame. It agrees with the cell's verdict.
std::string headline_of(const Explanation& explanation, const CellResult* cell);

// Its notes, and the size of the census.
std::vector<std::string> remarks_on(const Explanation& explanation);

// Its first frame that has a line. If other sites share that, as a wrapper's is shared, also the first caller
// that they do not.
std::string label_of(const std::vector<std::string>& frames,
                     const std::vector<std::vector<std::string>>& others);

}  // namespace heapsoak::explain
