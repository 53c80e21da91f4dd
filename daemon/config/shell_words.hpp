#pragma once

#include <string>
#include <vector>

namespace heapsoak {

// Splits a line at blanks, with a shell's quotes and backslashes. Nothing is expanded.
// Throws an Error at a quote that is not closed.
std::vector<std::string> split_shell_words(std::string_view line);

// The opposite, for showing a command.
std::string join_shell_words(const std::vector<std::string>& words);

}  // namespace heapsoak
