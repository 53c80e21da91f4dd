#pragma once

#include "base/error.hpp"
#include "record/watch_order.hpp"

// The parts of a record that run.db keeps as JSON.
namespace heapsoak::encoding {

// For Machine, ProcessState, Histogram, WatchNews, Gate, Night, Tuning, Explanation, Isolation, Bisection and
// a list of strings.
template <typename Value>
std::string encode(const Value& value);

template <typename Value>
Value decode(const std::string& text);

std::string encode_plan(const Plan& plan, const PlanFacts& facts);
Plan decode_plan(const std::string& text, PlanFacts& facts);

// The same fields in MessagePack, since arguments and paths need not be UTF-8.
std::string pack(const WatchOrder& order);
WatchOrder unpack_watch_order(const std::string& bytes);

template <typename Enum, std::size_t count>
Enum enum_named(const std::array<std::string_view, count>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) fail("the stored name '{}' is unknown", name);
  return static_cast<Enum>(found - names.begin());
}

}  // namespace heapsoak::encoding
