#pragma once

#include <tsl/robin_map.h>

#include <cstdint>

namespace heapsoak::trace {

// The table takes a hash's low bits, which addresses have in common.
struct AddressHash {
  std::size_t operator()(std::uint64_t address) const {
    const std::uint64_t mixed = (address ^ address >> 32) * 0x9E3779B97F4A7C15;
    return mixed ^ mixed >> 32;
  }
};

template <typename Value>
using AddressMap = tsl::robin_map<std::uint64_t, Value, AddressHash>;

}  // namespace heapsoak::trace
