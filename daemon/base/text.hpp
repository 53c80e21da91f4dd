#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace heapsoak {

std::string_view trim(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string lowercase(std::string_view text);

// Text that is safe in a terminal, JSON and XML: bad bytes, and controls other than newline and tab,
// become U+FFFD.
std::string printable(std::string_view text);

// Swapping two neighbours counts as one edit, since that is the usual typo.
std::size_t edit_distance(std::string_view a, std::string_view b);

// The end of a message about an unknown name: "did you mean 'x'?", or else the list of known ones.
std::string suggest(std::string_view unknown, const std::vector<std::string>& known);

// Rows as aligned columns. `alignment` has an 'l' or an 'r' for each column.
std::string format_table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment);

}  // namespace heapsoak
