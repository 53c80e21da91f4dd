#pragma once

#include "base/random.hpp"
#include "traffic/recording.hpp"

namespace heapsoak::traffic {

// What ends a value in a reply or a request.
inline constexpr std::string_view value_delimiters = " \t\r\n\"';:,&?<>{}[]\\";

// Marks the port and the places, the values that requests have from earlier replies, and those that the load
// makes anew.
void find_variables(Recording& recording, std::span<const std::string> replies, const Given& given);

// Like those that the load made.
std::string make_up(const Variable& variable, Random& random);
// Nothing if the reply does not have it.
std::optional<std::string> value_in(std::string_view reply, const Variable& carried);

}  // namespace heapsoak::traffic
