#pragma once

#include "config/yaml/value.hpp"

namespace heapsoak {

// Throws an Error that quotes the text.
std::vector<std::string> parse_command_line(std::string_view text);

// True if a shell would end a command at one of its line ends.
bool has_several_commands(std::string_view text);

// A text that a program is to be given.
const std::string& text_for_program(const Value& value);

// A line, or a list of words.
std::vector<std::string> read_command_line(const Value& value);

}  // namespace heapsoak
