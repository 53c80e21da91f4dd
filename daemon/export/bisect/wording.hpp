#pragma once

#include "record/bisection.hpp"

namespace heapsoak::bisect {

// The answer, in a sentence or two.
std::string headline_of(const Bisection& bisection);

// "the leak of server in remember"
std::string fault_name(const Bisection& bisection, std::size_t strand);

// The fault's measure as people are given it: the record's times `factor`.
struct ShownUnit {
  enum class Scale { bytes, number, percent, seconds };

  Scale scale = Scale::number;
  double factor = 1;
  std::string_view suffix;  // as " an hour"
  std::string_view name;    // for report.json

  std::string text(double measure) const;
};
ShownUnit unit_of(const Fault& fault);

// With those of one commit as one.
std::vector<Culprit> distinct_culprits(const Bisection& bisection);

// What was tested, and what it has shown.
std::string account_of(const Culprit& culprit, const Bisection& bisection);
std::vector<std::string> remarks_on(const Bisection& bisection);

}  // namespace heapsoak::bisect
