#pragma once

#include <cmath>
#include <functional>

#include "base/clock.hpp"
#include "base/error.hpp"

// On a shared machine only a ratio within one run means anything.
namespace heapsoak::test {

inline double time_of(const std::function<void()>& work) {
  const Duration start = monotonic_now();
  work();
  return to_seconds(monotonic_now() - start);
}

// Prints the ratio of the least of so many interleaved runs a side. Each side returns the seconds that it
// took.
inline bool compare(std::string_view name, double limit, const std::function<double()>& ours,
                    const std::function<double()>& base, int runs = 15) {
  double least_ours = HUGE_VAL;
  double least_base = HUGE_VAL;
  for (int run = 0; run < runs; ++run) {
    least_ours = std::min(least_ours, ours());
    least_base = std::min(least_base, base());
  }
  fmt::print("{:<44} {:>8} / {:>8} = {:5.2f} (limit {})\n", name, format_seconds(least_ours),
             format_seconds(least_base), least_ours / least_base, limit);
  return least_ours <= limit * least_base;
}

}  // namespace heapsoak::test
