#include "experiments/explain/pin_trials.hpp"

#include <fmt/format.h>
#include <numeric>

#include "allocators/list.hpp"
#include "analysis/paired.hpp"
#include "analysis/tune/standing.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace heapsoak::explain {
namespace {

constexpr std::size_t most_tested_pins = 3;
constexpr double least_share_saved = 0.1;
constexpr double least_bytes_saved = 2 * mib;
constexpr std::size_t most_pairs = 6;
// There is time for few pairs.
constexpr double confidence_of_pin = 0.9;
// The other heap has no headers and finer classes of size. What that saves is not what is tested.
constexpr double most_header_bytes = 16;
constexpr double share_lost_to_classes = 1.0 / 8;

// Of the runs with the blocks of some pins kept apart, or of none.
struct Sizes {
  std::vector<Fingerprint> stacks;
  double packing_bytes = 0;
  std::vector<double> sizes;
  std::string failure;

  double mean() const { return std::reduce(sizes.begin(), sizes.end()) / static_cast<double>(sizes.size()); }
};

class PinTrials {
 public:
  PinTrials(Reruns& reruns, std::int64_t length)
      : reruns_(reruns), length_(length), seconds_of_run_(reruns.seconds_for(length)) {}

  // It does nothing if there is no time, unless it `is_needed`, or once those runs have failed.
  void run(Sizes& series, bool is_needed = false) {
    const std::span<const Fingerprint> apart = series.stacks;
    if ((!is_needed && reruns_.seconds_left() < 0.8 * seconds_of_run_) || !series.failure.empty()) return;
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

void add_pin(Sizes& series, const Pin& pin, const std::vector<Fingerprint>& stacks,
             const AllocatorPlan& allocator) {
  const KnownAllocator* kind = find_known_allocator(allocator.base);
  const bool has_classes = kind == nullptr || kind->header_bytes == 0;
  series.stacks.insert(series.stacks.end(), stacks.begin(), stacks.end());
  series.packing_bytes += most_header_bytes * static_cast<double>(pin.live_blocks) +
                          (has_classes ? share_lost_to_classes * static_cast<double>(pin.live_bytes) : 0);
}

std::vector<double> ratios_over(const Sizes& usual, const Sizes& apart) {
  std::vector<double> ratios(std::min(usual.sizes.size(), apart.sizes.size()));
  for (std::size_t pair = 0; pair < ratios.size(); ++pair)
    ratios[pair] = (apart.sizes[pair] + apart.packing_bytes) / usual.sizes[pair];
  return ratios;
}

paired::Question question_about(const Sizes& usual) {
  return {.bar = 1 - std::max(least_share_saved, least_bytes_saved / usual.mean()),
          .confidence = confidence_of_pin};
}

paired::Answer weigh_gain(const Sizes& usual, const Sizes& apart) {
  return usual.sizes.empty() ? paired::Answer::not_known
                             : paired::compare(ratios_over(usual, apart), question_about(usual));
}

bool looks_like_gain(const Sizes& usual, const Sizes& apart) {
  return !usual.sizes.empty() && std::ranges::any_of(ratios_over(usual, apart), [&](double ratio) {
    return ratio <= question_about(usual).bar;
  });
}

// Adds pairs until the answer is known, or there is no time.
void settle(PinTrials& trials, Sizes& usual, Sizes& apart) {
  for (std::size_t pairs = apart.sizes.size() + 1; pairs <= most_pairs; ++pairs) {
    if (weigh_gain(usual, apart) != paired::Answer::not_known || !apart.failure.empty()) return;
    if (usual.sizes.size() < pairs) trials.run(usual);
    trials.run(apart);
  }
}

}  // namespace

void test_pins(Reruns& reruns, std::int64_t longest_length,
               const std::vector<std::vector<Fingerprint>>& stacks, Explanation& explanation) {
  std::vector<Pin>& pins = explanation.pins;
  const std::size_t tested = std::min(most_tested_pins, pins.size());
  // One run as it is and one for each pin, and then further pairs for the likeliest, or two for all together.
  const std::size_t planned = tested + (pins.size() > 1 ? 4 : 3);
  PinTrials trials(reruns, std::min(longest_length, reruns.length_for(0.95 * reruns.seconds_left() /
                                                                      static_cast<double>(planned))));
  log::info(fmt::format("{} on {}: running it again with the blocks of {} kept apart", explanation.workload,
                        explanation.allocator, format_count(tested, "site")));
  Sizes usual;
  std::vector<Sizes> apart(tested);
  Sizes together;
  for (std::size_t index = 0; index < pins.size(); ++index) {
    if (index < tested) add_pin(apart[index], pins[index], stacks[index], reruns.allocator());
    add_pin(together, pins[index], stacks[index], reruns.allocator());
  }
  trials.run(usual);
  for (Sizes& each : apart) trials.run(each);
  const auto gains = [&](const Sizes& each) { return weigh_gain(usual, each) == paired::Answer::different; };
  // Without two pairs there is no answer at all, so the likeliest question gets them even if it is late.
  const auto likeliest =
      std::ranges::find_if(apart, [&](const Sizes& each) { return looks_like_gain(usual, each); });
  if (!usual.sizes.empty()) {
    Sizes& first = likeliest != apart.end() ? *likeliest : pins.size() > 1 ? together : apart.front();
    for (std::size_t runs = first.sizes.size(); runs < 2; ++runs) trials.run(first, true);
    trials.run(usual, true);
  }
  for (Sizes& each : apart) {
    if (looks_like_gain(usual, each)) settle(trials, usual, each);
  }
  if (pins.size() > 1 && std::ranges::none_of(apart, gains)) settle(trials, usual, together);
  if (gains(together))
    explanation.notes.push_back(
        fmt::format("No one site is confirmed, but keeping the blocks of all {} apart took {} to {}.",
                    pins.size(), format_bytes(usual.mean()), format_bytes(together.mean())));
  // If all together gain nothing, none of them does.
  const bool clears_all = weigh_gain(usual, together) == paired::Answer::same;
  for (std::size_t index = 0; index < tested; ++index) {
    if (!clears_all) settle(trials, usual, apart[index]);
    if (!apart[index].failure.empty())
      explanation.notes.push_back(fmt::format("With the blocks of {} kept apart, the process {}.",
                                              pins[index].frames.front(), apart[index].failure));
    if (usual.sizes.empty() || apart[index].sizes.empty()) continue;
    pins[index].usual_bytes = std::llround(usual.mean());
    pins[index].apart_bytes = std::llround(apart[index].mean());
    pins[index].confirmed = gains(apart[index]);
    pins[index].is_undecided = !clears_all && weigh_gain(usual, apart[index]) == paired::Answer::not_known;
  }
  if (!explanation.failure) explanation.failure = trials.failure;
  std::ranges::stable_sort(pins, std::greater(),
                           [](const Pin& pin) { return pin.confirmed ? *pin.saved_bytes() : 0; });
}

}  // namespace heapsoak::explain
