#pragma once

#include "analysis/memory/memory_case.hpp"

namespace heapsoak {

// Where a runtime's heap is not read, its garbage is in the size of a part, and rises there as a leak does.
// True if garbage could be all of this rise, which has then been decided as a doubt.
bool doubt_as_unseen_garbage(MemoryCase& it, Course& course, const Rising& rising);

}  // namespace heapsoak
