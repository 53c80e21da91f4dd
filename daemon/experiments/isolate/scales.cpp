#include "experiments/isolate/scales.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "base/median.hpp"

namespace heapsoak::isolate {
namespace {

using paired::Answer;

constexpr std::size_t fewest_rounds = 3;
constexpr std::size_t judged_rounds = 5;
// Growth below the bar counts only after so many, since a runtime that is warming up gains a little too.
constexpr std::size_t rounds_for_small_growth = 7;
constexpr std::size_t most_rounds_to_weigh = 15;
constexpr std::size_t rounds_to_endure = 10;
constexpr double rounds_to_outlast = 32;
constexpr std::size_t judged_stretches = 4;
constexpr double rounds_in_all_the_time = 150;
// A wrong turn of the search costs time, and only the proof blames.
constexpr double confidence_of_search = 0.9;
constexpr double confidence_of_proof = 0.95;
// Descriptors and threads run out soon.
constexpr double room_for_count = 400;
constexpr std::int64_t moves_of_counting_round = 16;
constexpr std::int64_t most_moves_of_round = 20'000;

// The last few, without the oddest: a table that doubles is one round's gain.
std::vector<double> judged_of(std::vector<double> gains) {
  // The error of a reading adds to one round what it takes from the next, so where there are many, two make
  // one.
  if (gains.size() >= 2 * (fewest_rounds + 1)) {
    std::vector<double> pairs;
    for (std::size_t first = gains.size() % 2; first < gains.size(); first += 2)
      pairs.push_back((gains[first] + gains[first + 1]) / 2);
    gains = pairs;
  }
  std::vector<double> last(gains.end() - static_cast<std::ptrdiff_t>(std::min(gains.size(), judged_rounds)),
                           gains.end());
  if (last.size() <= fewest_rounds) return last;
  const double median = *median_of(last);
  last.erase(std::ranges::max_element(last, {}, [&](double each) { return std::abs(each - median); }));
  return last;
}

bool is_steady_above(const std::vector<double>& gains, double floor, double confidence) {
  const double half = paired::estimate(gains, confidence, paired::Method::differences)->value / 2;
  const double least = std::max(floor, half);
  return paired::compare(gains, {1.01 * least, least, confidence, paired::Method::differences}) ==
         Answer::different;
}

Growth judge_rounds(const std::vector<double>& gains, double floor, double bar) {
  if (gains.size() < fewest_rounds) return {};
  const std::vector<double> last = judged_of(gains);
  const paired::Estimate found = *paired::estimate(last, confidence_of_search, paired::Method::differences);
  const bool has_lasted = gains.size() >= rounds_for_small_growth;
  Growth growth{.per_repeat = found};
  if (is_steady_above(last, floor, confidence_of_search)) {
    if (found.low >= bar || has_lasted) growth.answer = Answer::different;
  } else if (found.high < bar && (std::ranges::min(last) <= floor || has_lasted)) {
    growth.answer = Answer::same;
  }
  return growth;
}

// Readings take most of a search's time, so two rounds that agree, far from the bar, are enough to choose a
// way.
Growth judge_quickly(double earlier, double later, double bar) {
  const auto [low, high] = std::minmax(earlier, later);
  const paired::Estimate both{later, low, high};
  if (low > 1.5 * bar && high < 1.2 * low) return {Answer::different, both};
  return std::max(-low, high) < bar / 3 ? Growth{Answer::same, both} : Growth{};
}

// After a round without any gain, as where a pool takes its memory in large pieces.
bool has_jumped(const std::vector<double>& gains) {
  return gains.size() > 1 && 1000 * std::abs(gains[gains.size() - 2]) < gains.back();
}

// By the later half of its rounds. `gains` are those of each gauge.
Endurance judge_endurance(Endurance endurance, std::array<std::vector<double>, 2> gains, Gauge gauge,
                          double floor) {
  const std::vector<double>& own = gains.at(static_cast<std::size_t>(gauge));
  if (own.size() < 2 * fewest_rounds) return {};
  endurance.grew_at_first = own.front() > floor;
  for (std::vector<double>& each : gains) each = judged_of({each.begin() + std::ssize(each) / 2, each.end()});
  endurance.bytes = paired::estimate(gains[0], confidence_of_proof, paired::Method::differences);
  endurance.count = paired::estimate(gains[1], confidence_of_proof, paired::Method::differences);
  endurance.per_repeat = gauge == Gauge::bytes ? endurance.bytes : endurance.count;
  endurance.answer = is_steady_above(own, floor, confidence_of_proof) ? Answer::different
                     : endurance.per_repeat->high < floor             ? Answer::same
                                                                      : Answer::not_known;
  return endurance;
}

// The means of equal stretches that make up about the later half. The error of a reading counts for less in a
// longer one.
std::vector<double> later_stretches_of(const std::vector<double>& gains) {
  const std::size_t length = (gains.size() + judged_stretches) / (2 * judged_stretches);
  std::vector<double> means(judged_stretches);
  for (std::size_t place = 0; const double gain : std::span(gains).last(length * judged_stretches))
    means[place++ / length] += gain / static_cast<double>(length);
  return means;
}

}  // namespace

Scales::Scales(Laboratory& laboratory, const Material& material, Gauge gauge)
    : laboratory_(laboratory),
      material_(material),
      gauge_(gauge),
      seconds_of_round_(laboratory.seconds_left() / rounds_in_all_the_time),
      grain_(gauge == Gauge::bytes ? material.grain_bytes : 0) {}

std::int64_t Scales::repeats_within(double seconds, double share_of_room, const Gain& one,
                                    double expected) const {
  const double room = gauge_ == Gauge::bytes ? laboratory_.room_bytes() : room_for_count;
  const double most =
      std::min(seconds / std::max(one.seconds, 1e-6), share_of_room * room / std::max(expected, 1e-6));
  return std::llround(std::clamp<double>(most, 1, most_moves_of_round));
}

Growth Scales::weigh(const Script& script, double bar) {
  const double floor = 8 * least();
  return run_rounds(script, floor, std::max(bar, 2 * floor), most_rounds_to_weigh);
}

Growth Scales::weigh_against(const Script& script, double bar) {
  return run_rounds(script, std::max(bar, least()), std::max(bar, least()), rounds_for_small_growth);
}

Growth Scales::run_rounds(const Script& script, double floor, double bar, std::size_t most_rounds) {
  const auto moves = static_cast<std::int64_t>(script.moves());
  if (moves == 0) return {Answer::same, paired::Estimate{}};
  ++experiments_;
  laboratory_.begin(script);
  const double time_is_up = laboratory_.seconds_left() - 14 * seconds_of_round_;
  const std::int64_t enough =
      std::min<std::int64_t>(static_cast<std::int64_t>(material_.moves_of_round),
                             gauge_ == Gauge::count ? moves_of_counting_round : most_moves_of_round);
  const std::int64_t most = std::max<std::int64_t>(1, most_moves_of_round / moves);
  std::int64_t repeats = 1;
  std::int64_t wanted = (enough + moves - 1) / moves;
  std::vector<double> gains;
  std::optional<double> earlier;
  Growth growth;
  for (bool is_warm = false;;) {
    const double left = laboratory_.seconds_left();
    std::optional<Gain> gain = laboratory_.play(repeats);
    if (!gain) return {};
    const std::optional<double> figure = gain->of(gauge_);
    if (is_warm && figure) {
      gains.push_back(*figure / static_cast<double>(repeats));
      if (has_jumped(gains) && gains.back() > bar) grain_ = std::max(grain_, *figure);
      if (floor == bar && earlier) growth = judge_quickly(*earlier, gains.back(), bar);
      if (growth.answer == Answer::not_known) growth = judge_rounds(gains, floor, bar);
      growth.per_second = *figure / (left - laboratory_.seconds_left());
      growth.seconds = gain->seconds / static_cast<double>(repeats);
      growth.astray = gain->astray;
      if (growth.answer != Answer::not_known || gains.size() == most_rounds) return growth;
    }
    if (laboratory_.seconds_left() < time_is_up && (gains.size() > fewest_rounds || (is_warm && !figure)))
      return growth;
    const auto to_show_grains =
        static_cast<std::int64_t>(std::min<double>(grain_ / bar, static_cast<double>(most)));
    wanted = std::max(wanted, to_show_grains);
    earlier = figure && repeats >= to_show_grains ? std::optional(*figure / static_cast<double>(repeats))
                                                  : std::nullopt;
    // Longer rounds lift a gain out of the noise, and bring a runtime to its first collection.
    if (is_warm && (!figure || (gains.size() > fewest_rounds && gains.size() % 2 == 0)))
      wanted = std::min(2 * wanted, most);
    gain->seconds /= static_cast<double>(repeats);
    const std::int64_t next =
        std::min(wanted, repeats_within((is_warm ? 2 : 1) * seconds_of_round_, 1.0 / 16, *gain, 4 * bar));
    is_warm = is_warm || floor == bar || next <= 2 * repeats;
    repeats = next;
  }
}

Growth Scales::outlast(const Script& script, double bar, double seconds) {
  ++experiments_;
  laboratory_.begin(script);
  const double time_is_up = laboratory_.seconds_left() - seconds;
  std::optional<Gain> gain = laboratory_.play(1);
  if (!gain) return {};
  const std::int64_t repeats = repeats_within(seconds / rounds_to_outlast, 1 / rounds_to_outlast, *gain, bar);
  std::vector<double> gains;
  Growth growth;
  while (laboratory_.seconds_left() > time_is_up && (gain = laboratory_.play(repeats))) {
    if (gain->of(gauge_)) gains.push_back(*gain->of(gauge_) / static_cast<double>(repeats));
    if (gains.size() < 2 * judged_stretches) continue;
    const std::vector<double> later = later_stretches_of(gains);
    const paired::Estimate found =
        *paired::estimate(later, confidence_of_search, paired::Method::differences);
    const bool is_steady = is_steady_above(later, 8 * least(), confidence_of_search);
    growth = {is_steady ? Answer::different : Answer::not_known, found};
    growth.astray = gain->astray;
    // A warm-up fades, and a leak does not.
    const bool is_even = is_steady && found.low > 0.85 * found.value && later.back() > 0.85 * later.front();
    if (is_even && gains.size() >= 3 * judged_stretches) break;
    if (is_even || found.high >= bar) continue;
    growth.answer = Answer::same;
    break;
  }
  return growth;
}

Endurance Scales::endure(const Script& script, double expected, double seconds, bool is_paced) {
  ++experiments_;
  laboratory_.begin(script);
  const double time_is_up = laboratory_.seconds_left() - seconds;
  const double seconds_of_round = seconds / rounds_to_endure;
  const std::int64_t most =
      std::max<std::int64_t>(1, most_moves_of_round / static_cast<std::int64_t>(script.moves()));
  std::array<std::vector<double>, 2> gains;  // by gauge
  const std::vector<double>& own = gains.at(static_cast<std::size_t>(gauge_));
  Endurance endurance;
  const auto judged = [&] {
    return judge_endurance(endurance, gains, gauge_, std::max(least(), expected / 4));
  };
  // A proof that noise leaves in doubt goes on, unless that could use up a resource.
  const std::size_t most_rounds =
      is_paced && gauge_ == Gauge::bytes ? 2 * rounds_to_endure : rounds_to_endure;
  for (std::int64_t repeats = 1; own.size() < most_rounds;) {
    const double left = laboratory_.seconds_left();
    const bool is_due =
        own.size() >= rounds_to_endure || (left < time_is_up && own.size() >= 2 * fewest_rounds);
    if (is_due && (most_rounds == rounds_to_endure || judged().answer != Answer::not_known)) break;
    if (left < time_is_up - 2 * seconds || left < seconds_of_round) break;
    std::optional<Gain> gain = laboratory_.play(repeats);
    const double spare = seconds_of_round - (left - laboratory_.seconds_left());
    const bool is_first = endurance.repeats == 0;
    // What expires by the clock must have the time to.
    const std::optional<Gain> rest =
        gain && is_paced && !is_first && spare > 0.05 ? laboratory_.idle(spare) : Gain{0, 0};
    if (!gain || !rest) return laboratory_.seconds_left() <= 0 ? judged() : Endurance{};
    endurance.repeats += repeats;
    for (const Gauge gauge : {Gauge::bytes, Gauge::count}) {
      if (is_first || !gain->of(gauge) || !rest->of(gauge)) continue;
      const double figure = *gain->of(gauge) + *rest->of(gauge);
      gains.at(static_cast<std::size_t>(gauge)).push_back(figure / static_cast<double>(repeats));
      if (gauge == gauge_) endurance.per_second = figure / (left - laboratory_.seconds_left());
    }
    gain->seconds /= static_cast<double>(repeats);
    repeats = std::min(most, repeats_within(0.8 * seconds_of_round, 1.0 / rounds_to_endure, *gain, expected));
  }
  return judged();
}

bool Scales::grows_by_itself(const Growth& growth) {
  // The first lets the work that is under way end.
  for (int pause = 0; pause < 3; ++pause) {
    const double left = laboratory_.seconds_left();
    const std::optional<Gain> gain = laboratory_.idle(pause == 0 ? 0.3 : 1.1);
    if (!gain || !gain->of(gauge_)) return false;
    if (pause > 0 && *gain->of(gauge_) / (left - laboratory_.seconds_left()) <= growth.per_second / 3)
      return false;
  }
  return growth.per_second > 0;
}

}  // namespace heapsoak::isolate
