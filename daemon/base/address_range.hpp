#pragma once

#include <cstdint>

namespace heapsoak {

struct AddressRange {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  bool contains(std::uintptr_t address) const { return address >= begin && address < end; }
  bool operator==(const AddressRange&) const = default;
};

}  // namespace heapsoak
