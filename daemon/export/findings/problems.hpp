#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// One kind of finding in one workload, under however many allocators.
struct Problem {
  struct Case {
    const CellResult* cell;
    const Finding* finding;
  };
  std::vector<Case> cases;  // never empty; once the run has ended, the fastest growth first

  const Finding& finding() const { return *cases.front().finding; }
  const CellResult& cell() const { return *cases.front().cell; }
  // What follows the workload's name in a headline: "leaks memory".
  std::string predicate() const;
  // "under glibc and tbb"
  std::string scope() const;
  // The name of the page's chart that shows it, if there is one.
  std::string_view evidence() const;
};

// Those that fail the run come first.
std::vector<Problem> problems_of(const RunResult& result);

}  // namespace heapsoak
