#pragma once

#include "analysis/compare/result.hpp"

namespace heapsoak::compare {

// `trials` has a round for each fresh run of the command under every allocator.
CommandTable tabulate_command(const tune::Tuning& trials);

}  // namespace heapsoak::compare
