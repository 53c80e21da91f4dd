#pragma once

#include "config/command_plan.hpp"

namespace heapsoak {

// The file that a command's first word names: from its folder, or on its PATH. Throws an Error, which starts
// with `where`, if there is none or it could not be executed.
fs::path find_program(const std::string& word, const CommandPlan& command, const std::string& where);

}  // namespace heapsoak
