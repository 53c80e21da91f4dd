#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// Of a host's service that has been gone for so long that it has no metrics any more. One that has failed
// keeps them for longer, so that its alert is seen.
bool has_aged_out(const CellResult& cell);

// False if that cannot be so yet, whatever its verdict.
bool may_have_aged_out(const CellRecord& cell);

}  // namespace heapsoak
