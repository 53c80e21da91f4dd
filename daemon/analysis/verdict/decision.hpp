#pragma once

#include "record/finding.hpp"

namespace heapsoak {

// What a pass says of a cell. The last two are made only where there is a budget or a baseline.
enum class Claim { worked, survived, seen, level, speed, budget, baseline };
enum class Outcome { pass, fail, inconclusive, excuse, note };
enum class Unit { none, bytes, bytes_per_hour, count, ratio, seconds };

inline constexpr std::array<std::string_view, 7> claim_names{"worked", "survived", "seen",    "level",
                                                             "speed",  "budget",   "baseline"};
inline constexpr std::array<std::string_view, 5> outcome_names{"pass", "fail", "inconclusive", "excuse",
                                                               "note"};
inline constexpr std::array<std::string_view, 6> measurement_unit_names{"",      "bytes", "bytes_per_hour",
                                                                        "count", "ratio", "seconds"};

constexpr std::string_view name_of(Claim claim) { return claim_names.at(static_cast<std::size_t>(claim)); }
constexpr std::string_view name_of(Outcome outcome) {
  return outcome_names.at(static_cast<std::size_t>(outcome));
}
constexpr std::string_view name_of(Unit unit) {
  return measurement_unit_names.at(static_cast<std::size_t>(unit));
}

// What a rule has measured, and what it has held that against. For an excuse, `measured` is its amount.
struct Measurement {
  Unit unit = Unit::none;
  std::optional<double> measured;
  std::optional<double> threshold;
  Part part = Part::none;
};

// A row of the table in rules.hpp.
struct Rule {
  std::string_view name;
  Claim claim = Claim::worked;
  std::string_view question;
};

struct Decision {
  const Rule* rule = nullptr;
  Outcome outcome = Outcome::pass;
  std::string process;  // empty for a module, and for all of a cell's processes together
  Measurement measurement;
};

// Why a claim is not shown.
struct Doubt {
  Claim claim = Claim::worked;
  std::string text;
  std::optional<double> more_seconds;  // that could settle it, if any could
};

}  // namespace heapsoak
