#include "experiments/explain/pin_trials.hpp"

#include <fmt/format.h>
#include <numeric>

#include "analysis/tune/standing.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace heapsoak::explain {
namespace {

constexpr std::size_t most_tested_pins = 3;
constexpr double least_share_saved = 0.1;
constexpr double least_bytes_saved = 2 * mib;
// Packing blocks more tightly saves up to this share of them, and is not what is tested.
constexpr double share_saved_by_packing = 0.5;

struct Sizes {
  std::vector<double> sizes;
  std::string failure;

  double mean() const { return std::reduce(sizes.begin(), sizes.end()) / static_cast<double>(sizes.size()); }
};

class PinTrials {
 public:
  PinTrials(Reruns& reruns, std::int64_t length)
      : reruns_(reruns), length_(length), seconds_of_run_(reruns.seconds_for(length)) {}

  // It does nothing if there is no time.
  void run(std::span<const Fingerprint> apart, Sizes& series) {
    if (reruns_.seconds_left() < 0.8 * seconds_of_run_) return;
    std::vector<std::string> words;
    for (const Fingerprint stack : apart.first(std::min(apart.size(), census::most_apart_stacks)))
      words.push_back(fmt::format("{:x}", stack));
    const tune::Trial trial = reruns_.run(
        length_, 4 * seconds_of_run_ + 2,
        {.preload = census::library_name,
         .variables = {{census::mode_variable, "apart"}, {census::apart_variable, join(words, ",")}}});
    if (apart.empty()) seconds_of_run_ = trial.seconds;
    if (apart.empty() && !failure) failure = reruns_.last_failure(trial);
    const std::optional<double> size =
        trial.failure.empty() ? tune::later_resident_bytes(trial) : std::nullopt;
    if (size) series.sizes.push_back(*size);
    if (!size) series.failure = trial.failure;
  }

  std::optional<ProcessEnd> failure;  // of a run with no block kept apart

 private:
  Reruns& reruns_;
  std::int64_t length_;
  double seconds_of_run_;
};

// Even the worst rerun with the blocks apart must be well below the best without.
bool is_real_gain(const Sizes& usual, const Sizes& apart, std::int64_t live_bytes) {
  if (usual.sizes.empty() || apart.sizes.empty()) return false;
  const double before = std::ranges::min(usual.sizes);
  return before - std::ranges::max(apart.sizes) >=
         std::max({least_share_saved * before, least_bytes_saved,
                   share_saved_by_packing * static_cast<double>(live_bytes)});
}

void note_figures(Pin& pin, const Sizes& usual, const Sizes& apart) {
  if (usual.sizes.empty() || apart.sizes.empty()) return;
  pin.usual_bytes = std::llround(usual.mean());
  pin.apart_bytes = std::llround(apart.mean());
  pin.confirmed = is_real_gain(usual, apart, pin.live_bytes);
}

}  // namespace

void test_pins(Reruns& reruns, std::int64_t longest_length,
               const std::vector<std::vector<Fingerprint>>& stacks, Explanation& explanation) {
  std::vector<Pin>& pins = explanation.pins;
  const std::size_t tested = std::min(most_tested_pins, pins.size());
  // One run as it is and one for each pin, and then both again for the first that gains.
  PinTrials trials(reruns, std::min(longest_length, reruns.length_for(0.95 * reruns.seconds_left() /
                                                                      static_cast<double>(tested + 3))));
  log::info(fmt::format("{} on {}: running it again with the blocks of {} kept apart", explanation.workload,
                        explanation.allocator, format_count(tested, "site")));
  Sizes usual;
  std::vector<Sizes> apart(tested);
  trials.run({}, usual);
  for (std::size_t index = 0; index < tested; ++index) {
    trials.run(stacks[index], apart[index]);
    note_figures(pins[index], usual, apart[index]);
    if (!apart[index].failure.empty())
      explanation.notes.push_back(fmt::format("With the blocks of {} kept apart, the process {}.",
                                              pins[index].frames.front(), apart[index].failure));
  }
  if (std::ranges::any_of(pins, &Pin::confirmed)) trials.run({}, usual);
  for (std::size_t index = 0; index < tested; ++index) {
    if (pins[index].confirmed) trials.run(stacks[index], apart[index]);
    note_figures(pins[index], usual, apart[index]);
  }
  if (pins.size() > 1 && std::ranges::none_of(pins, &Pin::confirmed)) {
    std::vector<Fingerprint> all;
    std::int64_t live_bytes = 0;
    for (std::size_t index = 0; index < pins.size(); ++index) {
      all.insert(all.end(), stacks[index].begin(), stacks[index].end());
      live_bytes += pins[index].live_bytes;
    }
    Sizes together;
    trials.run(all, together);
    if (is_real_gain(usual, together, live_bytes)) {
      explanation.notes.push_back(
          fmt::format("No one site is to blame, but keeping the blocks of all {} apart took {} to {}.",
                      pins.size(), format_bytes(usual.mean()), format_bytes(together.mean())));
    }
  }
  if (!explanation.failure) explanation.failure = trials.failure;
  std::ranges::stable_sort(pins, std::greater(),
                           [](const Pin& pin) { return pin.confirmed ? *pin.saved_bytes() : 0; });
}

}  // namespace heapsoak::explain
