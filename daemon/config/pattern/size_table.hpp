#pragma once

#include <optional>

#include "pattern/sizes.hpp"

namespace heapsoak {

inline constexpr std::uint64_t most_size_table_bytes = 16 * mib;

// The sizes in a delimited file, in rising order, each once and with a weight above 0.
// `weight` names or numbers a column. Errors give the line, but not the file.
std::vector<pattern::WeightedRange> read_size_table(std::string_view bytes,
                                                    const std::optional<std::string>& weight);

}  // namespace heapsoak
