#pragma once

#include "config/yaml/value.hpp"
#include "pattern/sizes.hpp"

namespace heapsoak {

inline constexpr std::uint64_t largest_block = 1024 * gib;
inline constexpr std::uint64_t default_size_cap = 16 * mib;

// How a pool's sizes are spread.
struct Sizes {
  std::vector<pattern::WeightedRange> ranges;  // never empty
  std::string note;                            // what a table's cap changed

  std::uint64_t least() const;
  std::uint64_t most() const;
  double mean() const;
};

// One block's size. It throws an Error that quotes the text.
std::uint64_t parse_block_size(std::string_view text);

// A pool's `size`.
Sizes read_sizes(const Value& value, std::vector<std::string>& warnings);

}  // namespace heapsoak
