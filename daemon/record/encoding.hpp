#pragma once

#include "base/error.hpp"
#include "record/run_record.hpp"

// The parts of a record that run.db keeps as JSON.
namespace heapsoak::encoding {

// For Plan, Machine, ProcessState, Histogram, WatchNews, Gate, Night and a list of strings.
template <typename Value>
std::string encode(const Value& value);

template <typename Value>
Value decode(const std::string& text);

template <typename Enum, std::size_t count>
Enum enum_named(const std::array<std::string_view, count>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) fail("the stored name '{}' is unknown", name);
  return static_cast<Enum>(found - names.begin());
}

}  // namespace heapsoak::encoding
