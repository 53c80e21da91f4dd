#include "experiments/bisect/search.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include "analysis/bisect/standing.hpp"
#include "analysis/bisect/strands.hpp"
#include "analysis/paired.hpp"
#include "base/commit.hpp"
#include "base/text.hpp"

namespace heapsoak::bisect {
namespace {

// The second is for when the first falls among small steps.
constexpr std::array shares_to_divide_at{0.2, 0.6};
constexpr std::int64_t factor_of_more_time = 3;
constexpr std::size_t most_tries_of_a_commit = 4;
constexpr std::size_t fewest_turns = 2;
constexpr std::size_t most_turns = 6;
// Of the rise that is left. A smaller jump is one of many.
constexpr double least_jump = 0.1;

enum class Test { holds, goes_on, fails };

// For one more culprit of a strand.
class JumpSearch {
 public:
  JumpSearch(const Lineage& lineage, Bisection& bisection, Bench& bench, std::size_t strand, double share)
      : lineage_(lineage), bisection_(bisection), bench_(bench), strand_(strand), share_(share) {}

  std::optional<Culprit> run() {
    for (;;) {
      const Standing now = standing();
      if (now.answer_of(lineage_.good()) == Answer::bad) bisection_.strands[strand_].is_dropped = true;
      if (now.suspects().empty() || bisection_.strands[strand_].is_dropped) return std::nullopt;
      if (is_first()) bisection_.candidates = ids_of(now.suspects());
      if (lengthens_steps(now) || narrows(now) || tries_again(now) || looks_around(now)) continue;
      const Exchange exchange = exchange_at(now);
      if (exchange.is_move) {
        follow(exchange.keys, lineage_.id(now.suspects().front()));
        continue;
      }
      Culprit culprit{.commits = ids_of(now.suspects()), .strand = static_cast<std::int64_t>(strand_)};
      if (!exchange.keys.empty()) culprit.ends_growth_at = join(exchange.keys.front(), ", called from ");
      const Test test = take_turns(now, culprit);
      if (test != Test::goes_on) return test == Test::holds ? std::optional(culprit) : std::nullopt;
    }
  }

 private:
  Standing standing() const { return {lineage_, bisection_, strand_, share_}; }
  bool is_first() const { return bisection_.culprits.empty(); }
  const Fault& fault() const { return *bisection_.fault; }

  std::vector<std::string> ids_of(const std::vector<std::size_t>& places) const {
    std::vector<std::string> ids;
    ids.reserve(places.size());
    for (const std::size_t place : places) ids.push_back(lineage_.id(place));
    return ids;
  }

  // `now` is of no use afterwards.
  bool take_step(const Standing& now, std::size_t place, std::int64_t length,
                 const std::string& in_turns_with = "", bool is_clean = false) {
    bench_.begins(lineage_.id(place), now.suspects().size());
    Step step = bench_.soak(lineage_.id(place), length, is_clean || bisection_.needs_clean_builds);
    step.position = static_cast<std::int64_t>(place - std::min(place, lineage_.good()));
    step.in_turns_with = in_turns_with;
    step.answer = now.answer_of(step);
    step.level = level_at(step.reading, bisection_.strands[strand_].keys);
    bisection_.steps.push_back(std::move(step));
    bench_.has_added(bisection_.steps.back());
    return true;
  }

  std::int64_t longer_than(std::int64_t length) const {
    return std::min(factor_of_more_time * length,
                    factor_of_more_time * std::max(fault().full_length, fault().step_length));
  }

  // That of the ends' soaks.
  std::int64_t full_length() const { return std::max(fault().full_length, bisection_.steps[1].length); }
  bool is_full(const Step* step) const { return 10 * step->length >= 9 * full_length(); }

  // The fault may have taken longer to show in older commits than it does at the bad end.
  bool lengthens_steps(const Standing& now) {
    const Step& last = bisection_.steps.back();
    const auto was_too_short = [&](const Step* each) {
      return !is_full(each) && now.answer_of(*each) == Answer::good;
    };
    if (!is_full(&last) || now.answer_of(last) != Answer::bad || fault().step_length >= full_length() ||
        std::ranges::none_of(now.steps_of(lineage_.place_of(last.commit)), was_too_short))
      return false;
    bisection_.fault->step_length = full_length();
    bisection_.notes.push_back(
        fmt::format("It took longer to show in {}, so the steps were made longer.", short_id(last.commit)));
    return true;
  }

  bool narrows(const Standing& now) {
    // The bad end's first soak was longer, so its level may differ for that alone.
    if (!is_first() && now.rise() < bisection_.strands[strand_].rise() &&
        now.steps_of(lineage_.bad()).size() == 1)
      return take_step(now, lineage_.bad(), fault().step_length);
    for (const std::size_t place : now.suspects()) {
      const std::vector<const Step*> steps = now.steps_of(place);
      if (now.answer_of(place) == Answer::unknown && steps.size() < most_tries_of_a_commit &&
          longer_than(steps.back()->length) > steps.back()->length)
        return take_step(now, place, longer_than(steps.back()->length));
    }
    const std::optional<std::size_t> next = now.next();
    return next && take_step(now, *next, fault().step_length);
  }

  // Before they are said to hide the answer: a start can fail by chance, and a build for what another left.
  bool tries_again(const Standing& now) {
    bool has_failed_clean = false;
    std::optional<std::size_t> unbuilt;
    for (const std::size_t place : now.suspects()) {
      const std::vector<const Step*> steps = now.steps_of(place);
      if (now.answer_of(place) != Answer::untestable) continue;
      if (!steps.back()->has_failed_to_build && steps.size() == 1)
        return take_step(now, place, fault().step_length);
      if (steps.back()->has_failed_to_build) unbuilt = place;
      has_failed_clean = has_failed_clean || (steps.back()->has_failed_to_build && steps.back()->is_clean);
    }
    if (!unbuilt || has_failed_clean || bisection_.build.empty()) return false;
    take_step(now, *unbuilt, fault().step_length, "", true);
    if (!bisection_.steps.back().has_failed_to_build) distrust_builds();
    return true;
  }

  // Another fault that has come and gone may look the same, but for its size or the good commits after it.
  bool looks_around(const Standing& now) {
    if (const auto later = is_first() ? now.commit_near_a_fall() : std::nullopt)
      return take_step(now, *later, fault().step_length);
    if (is_first() && bisection_.strands[strand_].keys.empty()) {
      if (const auto later = now.unseen_later_commit()) return take_step(now, *later, fault().step_length);
    }
    const std::size_t before = now.cleared_ancestor();
    return !now.answer_of(before) && take_step(now, before, fault().step_length);
  }

  static const Step& telling_step(const Standing& now, std::size_t place) {
    const std::vector<const Step*> steps = now.steps_of(place);
    return **std::find_if(steps.rbegin(), steps.rend(),
                          [&](const Step* each) { return now.answer_of(*each) == now.answer_of(place); });
  }

  Exchange exchange_at(const Standing& now) const {
    const Step& before = telling_step(now, now.cleared_ancestor());
    const Step& after = telling_step(now, now.suspects().front());
    const std::vector<SiteKey>& keys = bisection_.strands[strand_].keys;
    if (keys.empty()) return {};
    return exchange_between(before.reading, after.reading, keys, [&](const std::string& function) {
      return bench_.removes(after.commit, before.commit, function);
    });
  }

  // The strand takes in its earlier sites, and any other strand that has one. Its steps are then read anew.
  void follow(const std::vector<SiteKey>& earlier, const std::string& commit) {
    std::vector<Strand>& strands = bisection_.strands;
    std::vector<SiteKey> keys = strands[strand_].keys;
    const auto add = [&](const std::vector<SiteKey>& more) {
      std::ranges::copy_if(more, std::back_inserter(keys),
                           [&](const SiteKey& each) { return std::ranges::count(keys, each) == 0; });
    };
    add(earlier);
    for (std::size_t other = 0; other < strands.size(); ++other) {
      if (other == strand_ || strands[other].is_dropped ||
          std::ranges::find_first_of(strands[other].keys, earlier) == strands[other].keys.end())
        continue;
      strands[std::max(other, strand_)].is_dropped = true;
      if (other < strand_) return;
      add(strands[other].keys);
    }
    strands[strand_] = strand_at(keys, bisection_.steps[1].reading, bisection_.steps[0].reading);
    std::erase_if(bisection_.culprits,
                  [&](const Culprit& each) { return each.strand == static_cast<std::int64_t>(strand_); });
    if (is_first()) bisection_.outcome = Outcome::interrupted;
    bisection_.notes.push_back(fmt::format("Commit {} only moved it. Before that it was in {}.",
                                           short_id(commit), join(earlier.front(), ", called from ")));
  }

  void distrust_builds() {
    if (bisection_.build.empty() || std::exchange(bisection_.needs_clean_builds, true)) return;
    bisection_.notes.emplace_back(
        "Two builds of one commit disagreed, so later ones were made from scratch.");
  }

  std::vector<const Step*> turns_of(const Standing& now, std::size_t place, std::size_t other) const {
    std::vector<const Step*> turns = now.steps_of(place);
    std::erase_if(turns, [&](const Step* each) {
      const bool is_repeated_longer =
          now.answer_of(*each) == Answer::unknown && each->length < longer_than(each->length);
      return each->in_turns_with != lineage_.id(other) ||
             (bisection_.needs_clean_builds && !each->is_clean) || is_repeated_longer;
    });
    return turns;
  }

  static paired::Answer weigh(const Standing& now, const std::vector<const Step*>& bad,
                              const std::vector<const Step*>& good, Culprit& culprit) {
    std::vector<double> jumps;
    Level sum;
    bool is_clear = true;
    for (std::size_t turn = 0; turn < std::min(bad.size(), good.size()); ++turn) {
      const std::optional<Level> after = now.level_of(*bad[turn]);
      const std::optional<Level> before = now.level_of(*good[turn]);
      if (!after || !before || now.answer_of(*bad[turn]) == Answer::untestable ||
          !good[turn]->trouble.empty())
        continue;
      jumps.push_back(after->value - before->value);
      sum = {sum.value + jumps.back(), sum.low + after->low - before->high,
             sum.high + after->high - before->low};
      is_clear = is_clear && after->low > before->high && jumps.back() >= least_jump * now.rise() &&
                 now.answer_of(*bad[turn]) == Answer::bad && now.answer_of(*good[turn]) == Answer::good;
    }
    if (jumps.size() < fewest_turns) return paired::Answer::not_known;
    const auto count = static_cast<double>(jumps.size());
    culprit.jump = {sum.value / count, sum.low / count, sum.high / count};
    culprit.turns = std::ssize(jumps);
    return is_clear ? paired::Answer::different
                    : paired::compare(jumps, {least_jump * now.rise(), 0, 0.99, paired::Method::differences});
  }

  // In the order ABBA, which needs fewest builds and evens out a drift.
  Test take_turns(const Standing& now, Culprit& culprit) {
    const std::size_t after = now.suspects().front();
    const std::size_t before = now.cleared_ancestor();
    const std::vector<const Step*> bad = turns_of(now, after, before);
    const std::vector<const Step*> good = turns_of(now, before, after);
    const paired::Answer answer = weigh(now, bad, good, culprit);
    if (answer == paired::Answer::different) {
      culprit.before = lineage_.id(before);
      for (const SiteShare& site :
           telling_step(now, after).reading.sites.value_or(std::vector<SiteShare>())) {
        if (culprit.frames.empty() && std::ranges::count(bisection_.strands[strand_].keys, site.key) > 0)
          culprit.frames = site.frames;
      }
      return Test::holds;
    }
    const bool is_even = bad.size() == good.size();
    const auto is_overturned = [&](const Step* each) {
      return now.answer_of(*each) == (each->commit == lineage_.id(after) ? Answer::good : Answer::bad);
    };
    const bool is_disputed =
        std::ranges::any_of(bad, is_overturned) || std::ranges::any_of(good, is_overturned);
    if (is_disputed && !bisection_.build.empty() && !bisection_.needs_clean_builds) {
      distrust_builds();
      return Test::goes_on;
    }
    if (is_even && ((answer == paired::Answer::same && !is_disputed) || bad.size() >= most_turns))
      return Test::fails;
    const bool is_bads_turn =
        is_even ? bisection_.steps.back().commit == lineage_.id(after) : bad.size() < good.size();
    if (!is_bads_turn && !fault().is_of_time() &&
        std::ranges::none_of(now.steps_of(before), [&](const Step* each) { return is_full(each); })) {
      take_step(now, before, full_length());
      return Test::goes_on;
    }
    const std::size_t next = is_bads_turn ? after : before;
    take_step(now, next, length_needed_by(now, next), lineage_.id(is_bads_turn ? before : after));
    return Test::goes_on;
  }

  std::int64_t length_needed_by(const Standing& now, std::size_t place) const {
    std::int64_t length = fault().step_length;
    for (const Step* step : now.steps_of(place)) {
      if (now.answer_of(*step) == Answer::unknown) length = std::max(length, longer_than(step->length));
    }
    return length;
  }

  const Lineage& lineage_;
  Bisection& bisection_;
  Bench& bench_;
  std::size_t strand_;
  double share_;
};

// The first culprit is the earliest of the largest strand.
void settle_culprits(const Lineage& lineage, Bisection& bisection) {
  double whole = 0;
  for (const Strand& strand : bisection.strands) whole += strand.is_dropped ? 0 : strand.rise();
  double found = 0;
  for (const Culprit& culprit : bisection.culprits) found += culprit.jump.value;
  for (Culprit& culprit : bisection.culprits) culprit.share = culprit.jump.value / std::max(whole, found);
  std::ranges::stable_sort(bisection.culprits, {}, [&](const Culprit& each) {
    return std::pair(each.strand, lineage.place_of(each.commits.front()));
  });
  bisection.candidates = bisection.culprits.front().commits;
  bisection.outcome = bisection.candidates.size() == 1 ? Outcome::found : Outcome::range;
}

// Steps are shown as they stand to the first culprit, though some were taken for a later one.
void settle_answers(const Lineage& lineage, Bisection& bisection, std::size_t strand, double share) {
  Bisection at_first = bisection;
  at_first.culprits.clear();
  const Standing standing(lineage, at_first, strand, share);
  for (Step& step : bisection.steps) {
    step.answer = standing.answer_of(step);
    step.level = standing.level_of(step);
  }
}

bool finds_another(const Lineage& lineage, Bisection& bisection, Bench& bench, std::size_t strand) {
  if (Standing(lineage, bisection, strand, shares_to_divide_at.front()).rise() <
      least_share * bisection.strands[strand].rise())
    return false;
  for (const double share : shares_to_divide_at) {
    std::optional<Culprit> culprit = JumpSearch(lineage, bisection, bench, strand, share).run();
    if (!culprit) continue;
    // What is left may be only noise in the size of a jump that is known.
    if (std::ranges::any_of(bisection.culprits, [&](const Culprit& each) {
          return each.strand == culprit->strand && each.commits.front() == culprit->commits.front();
        }))
      return false;
    bench.describe(*culprit);
    bisection.culprits.push_back(std::move(*culprit));
    settle_culprits(lineage, bisection);
    return true;
  }
  return false;
}

}  // namespace

void find_culprits(const Lineage& lineage, Bisection& bisection, Bench& bench) {
  bisection.culprits.clear();
  std::optional<std::size_t> first;
  for (std::size_t strand = 0; strand < bisection.strands.size(); ++strand) {
    while (finds_another(lineage, bisection, bench, strand)) continue;
    if (!first && !bisection.strands[strand].is_dropped) first = strand;
    // A smaller strand's commit would be taken for the answer.
    if (first && bisection.culprits.empty()) break;
  }
  settle_answers(lineage, bisection, first.value_or(0), shares_to_divide_at.front());
  if (!bisection.culprits.empty()) return;
  bisection.candidates.clear();
  if (!first) {
    bisection.outcome = Outcome::not_good;
    bisection.because = "it has the same growth";
  } else if (Standing(lineage, bisection, *first, shares_to_divide_at.front()).suspects().empty()) {
    bisection.outcome = Outcome::not_bad;
    bisection.because = "its fault did not show again";
  } else {
    bisection.outcome = Outcome::gradual;
    bisection.candidates = lineage.ids_after_good();
  }
}

}  // namespace heapsoak::bisect
