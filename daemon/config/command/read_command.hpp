#pragma once

#include "config/kinds/command.hpp"

namespace heapsoak {

// A workload's command or image, with all that belongs to it. Files are not looked at yet.
CommandPlan read_command(const Value& item);

}  // namespace heapsoak
