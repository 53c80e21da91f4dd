#pragma once

#include "cli/command.hpp"
#include "publish/push.hpp"

namespace heapsoak::cli {

std::vector<Option> push_options();

// Nothing without --push. Throws if a flag is wrong.
std::optional<PushTarget> push_target_from(const Arguments& arguments);

}  // namespace heapsoak::cli
