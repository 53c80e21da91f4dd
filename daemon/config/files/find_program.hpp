#pragma once

#include "config/kinds/command.hpp"

namespace heapsoak {

bool is_executable(const fs::path& file);

// The first program of this name in a list like PATH, whose relative folders start at `base`.
std::optional<fs::path> find_program_in(const std::string& name, const std::string& folders,
                                        const fs::path& base);

// The file that a command's first word names: from its folder, or on its PATH. Throws an Error, which starts
// with `where`, if there is none or it could not be executed.
fs::path find_program(const std::string& word, const CommandPlan& command, const std::string& where);

}  // namespace heapsoak
