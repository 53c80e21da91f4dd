#include "analysis/time/slowdown_proof.hpp"

#include <algorithm>
#include <cmath>
#include "base/median.hpp"

namespace heapsoak {

std::optional<MedianRange> median_range(std::vector<double> ratios) {
  constexpr double chance_on_each_side = 0.005;
  const std::size_t count = ratios.size();
  // The number of ratios below the true median is that of heads in as many tosses.
  std::size_t rank = 0;
  double exactly = std::pow(0.5, count);
  for (double at_most = exactly; at_most <= chance_on_each_side; at_most += exactly) {
    exactly *= static_cast<double>(count - rank) / static_cast<double>(rank + 1);
    ++rank;
  }
  if (rank == 0) return std::nullopt;
  std::ranges::sort(ratios);
  return MedianRange{ratios[rank - 1], *median_of(ratios), ratios[count - rank]};
}

TestOutcome weigh_test(const SlowdownSuspicion& suspicion, const std::vector<double>& ratios) {
  const std::optional<MedianRange> range = median_range(ratios);
  if (!range) return TestOutcome::undecided;
  if (range->median >= suspicion.bar && range->low >= suspicion.floor) return TestOutcome::confirmed;
  return range->high < suspicion.bar ? TestOutcome::refuted : TestOutcome::undecided;
}

}  // namespace heapsoak
