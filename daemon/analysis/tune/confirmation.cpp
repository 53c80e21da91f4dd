#include "analysis/tune/confirmation.hpp"

#include "analysis/tune/proof.hpp"

namespace heapsoak::tune {
namespace {

// Times are noisier than sizes.
constexpr std::size_t fewest_timed_runs = 5;
constexpr std::size_t planned_timed_runs = 8;
constexpr std::size_t most_runs = 40;
// The rest is for trials that are slower than the baseline's, and for more runs where a ruling is close.
constexpr double planned_share_if_timed = 0.6;
constexpr double planned_share = 0.85;

}  // namespace

void run_confirming_round(Laboratory& laboratory, std::vector<std::size_t> entrants, std::int64_t length) {
  laboratory.begin_round(Stage::confirmation, length);
  entrants.push_back(baseline);
  std::ranges::rotate(entrants, entrants.begin() + laboratory.round() % std::ssize(entrants));
  for (const std::size_t entrant : entrants) laboratory.run(entrant);
}

void confirm(Laboratory& laboratory, std::vector<std::size_t> entrants, double seconds,
             std::int64_t least_length) {
  const Tuning& tuning = laboratory.tuning();
  const Work& work = laboratory.work();
  const double reserve = laboratory.seconds_left() - seconds;
  const std::size_t fewest = tuning.judges_time() ? fewest_timed_runs : fewest_confirming_runs;
  const auto length_within = [&](double share, std::size_t rounds) {
    return work.length_for(share * seconds / static_cast<double>(rounds * (entrants.size() + 1)));
  };
  const std::int64_t length =
      std::max(tuning.judges_time() ? length_within(planned_share_if_timed, planned_timed_runs)
                                    : length_within(planned_share, fewest),
               std::min(least_length, length_within(planned_share, fewest_confirming_runs)));
  double seconds_of_round = work.seconds_for(length) * static_cast<double>(entrants.size() + 1);
  for (std::size_t runs = 1; !entrants.empty() && runs <= most_runs; ++runs) {
    const double left = laboratory.seconds_left();
    // Without the fewest runs there is no answer at all, so those may take the time of what was to follow.
    if (seconds_of_round > left - (runs > fewest_confirming_runs ? reserve : -seconds_of_round / 2)) return;
    run_confirming_round(laboratory, entrants, length);
    seconds_of_round = left - laboratory.seconds_left();
    std::erase_if(entrants, [&](std::size_t entrant) {
      const std::optional<Proof> proof = proof_of(tuning, entrant);
      return !proof || (runs >= fewest && !proof->is_undecided());
    });
  }
}

}  // namespace heapsoak::tune
