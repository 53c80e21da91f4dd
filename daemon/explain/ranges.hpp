#pragma once

#include <algorithm>
#include <vector>

#include "base/address_range.hpp"

namespace heapsoak::explain {

using Ranges = std::vector<AddressRange>;

// In order, and apart.
inline Ranges merged(Ranges ranges) {
  std::ranges::sort(ranges, {}, &AddressRange::begin);
  Ranges result;
  for (const AddressRange range : ranges) {
    if (range.end <= range.begin) continue;
    if (result.empty() || result.back().end < range.begin) result.push_back(range);
    result.back().end = std::max(result.back().end, range.end);
  }
  return result;
}

// The next two take ranges that are merged.

inline Ranges parts_within(AddressRange range, const Ranges& others) {
  Ranges parts;
  for (auto other = std::ranges::upper_bound(others, range.begin, {}, &AddressRange::end);
       other != others.end() && other->begin < range.end; ++other)
    parts.push_back({std::max(range.begin, other->begin), std::min(range.end, other->end)});
  return parts;
}

inline Ranges parts_outside(AddressRange range, const Ranges& others) {
  Ranges parts;
  for (const AddressRange inside : parts_within(range, others)) {
    if (inside.begin > range.begin) parts.push_back({range.begin, inside.begin});
    range.begin = inside.end;
  }
  if (range.begin < range.end) parts.push_back(range);
  return parts;
}

}  // namespace heapsoak::explain
