#pragma once

#include "runtimes/shared/holders.hpp"

namespace heapsoak::runtimes::node {

// Walks one of V8's heap snapshots from the variables of the program's own scripts, then from those of its
// packages, and then from Node's. Empty if the text is not such a snapshot.
std::map<HolderPath, HeapWalk::Reach> walk_snapshot(std::string_view text);

}  // namespace heapsoak::runtimes::node
