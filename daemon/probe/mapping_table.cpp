#include "probe/mapping_table.hpp"

namespace heapsoak {

std::size_t MappingTable::first_ending_after(std::uintptr_t address) const {
  const auto mappings = all();
  return std::ranges::partition_point(mappings,
                                      [&](const Mapping& each) { return each.range.end <= address; }) -
         mappings.begin();
}

void MappingTable::insert(std::size_t index, const Mapping& mapping) {
  if (count_ == capacity) {
    overflowed_ = true;
    return;
  }
  std::copy_backward(mappings_.data() + index, mappings_.data() + count_, mappings_.data() + count_ + 1);
  mappings_[index] = mapping;
  ++count_;
}

void MappingTable::erase(std::size_t from, std::size_t to) {
  if (from == to) return;
  std::copy(mappings_.data() + to, mappings_.data() + count_, mappings_.data() + from);
  count_ -= to - from;
}

void MappingTable::remove(AddressRange range) {
  std::size_t first = first_ending_after(range.begin);
  if (first < count_ && mappings_[first].range.begin < range.begin) {
    const Mapping cut = mappings_[first];
    mappings_[first++].range.end = range.begin;
    if (cut.range.end > range.end) insert(first, {{range.end, cut.range.end}, cut.caller});
  }
  const std::size_t last = first_ending_after(range.end);
  if (last < count_) mappings_[last].range.begin = std::max(mappings_[last].range.begin, range.end);
  erase(first, last);
}

void MappingTable::add(const Mapping& mapping) {
  remove(mapping.range);
  const std::size_t next = first_ending_after(mapping.range.begin);
  const bool joins_before = next > 0 && mappings_[next - 1].range.end == mapping.range.begin &&
                            mappings_[next - 1].caller == mapping.caller;
  const bool joins_after = next < count_ && mappings_[next].range.begin == mapping.range.end &&
                           mappings_[next].caller == mapping.caller;
  if (joins_before) {
    mappings_[next - 1].range.end = joins_after ? mappings_[next].range.end : mapping.range.end;
    if (joins_after) erase(next, next + 1);
  } else if (joins_after) {
    mappings_[next].range.begin = mapping.range.begin;
  } else {
    insert(next, mapping);
  }
}

std::uintptr_t MappingTable::caller_at(std::uintptr_t address) const {
  const std::size_t index = first_ending_after(address);
  return index < count_ && mappings_[index].range.contains(address) ? mappings_[index].caller : 0;
}

void MappingTable::copy_from(const MappingTable& other) {
  std::ranges::copy(other.all(), mappings_.begin());
  count_ = other.count_;
  overflowed_ = other.overflowed_;
}

}  // namespace heapsoak
