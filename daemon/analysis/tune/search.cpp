#include "analysis/tune/search.hpp"

#include <fmt/format.h>
#include <cmath>
#include <set>

#include "analysis/tune/confirmation.hpp"
#include "analysis/tune/proof.hpp"
#include "analysis/tune/screening.hpp"
#include "analysis/tune/standing.hpp"
#include "analysis/tune/trade_offs.hpp"
#include "base/log.hpp"

namespace heapsoak::tune {
namespace {

// Of the time that is left when each step begins.
constexpr double share_for_screening = 0.4;
constexpr double share_for_race = 0.35;
constexpr double share_for_pruning = 0.15;
constexpr double share_for_each_long_run = 0.33;

// The time of so many trials of the race is kept for pruning, and for a confirmation in longer ones.
constexpr double trials_after_race = 15;

constexpr std::size_t most_survivors = 3;  // of all, and again of those that keep the allocator
constexpr int most_timed_laps = 3;
constexpr int most_confirmations = 6;
constexpr double highest_surviving_ratio = 0.98;
// The search's figures are rough, so a finalist may be a little short of the gain or past the limit.
constexpr double most_strain_of_finalist = 1.05;
// A setting that saves less than this, beyond the noise, adds nothing.
constexpr double least_worth_of_setting = 1.02;

class Search {
 public:
  Search(Laboratory& laboratory, const std::vector<Offer>& offers)
      : laboratory_(laboratory), tuning_(laboratory.tuning()), offers_(offers) {}

  void run() {
    screen(laboratory_, offers_, share_for_screening * laboratory_.seconds_left());
    race();
    confirm_finalists();
    if (tuning_.aim.goal == Goal::memory && is_settled(tuning_) && best_trade_offs(tuning_, {}).empty())
      look_for_late_waste();
  }

 private:
  void confirm_finalists() {
    const std::int64_t race_length = laboratory_.length();
    std::vector<std::size_t> entrants = finalists();
    for (std::size_t& entrant : entrants) entrant = without_idle_settings(entrant);
    for (int attempt = 0; attempt < most_confirmations && !entrants.empty(); ++attempt) {
      std::ranges::sort(entrants);
      entrants.erase(std::unique(entrants.begin(), entrants.end()), entrants.end());
      for (const std::size_t entrant : entrants) {
        entered_.insert(entrant);
        log::info(fmt::format("{}: confirming {}", tuning_.workload, describe(tuning_.candidates[entrant])));
      }
      confirm(laboratory_, entrants, laboratory_.seconds_left(), race_length * 5 / 4);
      entrants = finalists();
      if (!has_time_for(fewest_confirming_runs * (entrants.size() + 1), race_length)) return;
    }
  }

  // Memory may be wasted only later than any run so far has lasted. A purge shows that, if anything does.
  void look_for_late_waste() {
    const Candidate& plain = offers_.front().plain;
    const std::int64_t length =
        laboratory_.work().length_for(share_for_each_long_run * laboratory_.seconds_left());
    if (plain.kind.empty() || plain.allocator.is_built_in() || length < 2 * laboratory_.length()) return;
    laboratory_.begin_round(Stage::race, length);
    log::info(fmt::format("{}: nothing helps so far; looking for later waste, in trials of about {}",
                          tuning_.workload, format_seconds(laboratory_.seconds_of_trial())));
    const double every = laboratory_.seconds_of_trial() < 20 ? 0.1 : 1;
    laboratory_.run(baseline);
    // Long runs may be slower than short ones.
    if (laboratory_.seconds_of_trial() > laboratory_.seconds_left()) return;
    laboratory_.run(
        laboratory_.enter(with_choice(plain, {std::string(purge_choice), fmt::format("{}", every)})));
  }

  bool has_time_for(std::size_t trials, std::int64_t length) const {
    return laboratory_.seconds_left() > static_cast<double>(trials) * laboratory_.work().seconds_for(length);
  }

  // The leaders, and those that would take their place if the limit or the choice of allocator ruled them
  // out.
  std::vector<std::size_t> survivors() const {
    const std::vector<Standing> standings = standings_in(tuning_, laboratory_.round());
    std::vector<std::size_t> chosen;
    const auto take = [&](std::size_t count, const auto& fits) {
      for (const Standing& each : standings) {
        if (count == 0 || each.goal_ratio > highest_surviving_ratio || !fits(each)) continue;
        --count;
        if (std::ranges::find(chosen, each.candidate) == chosen.end()) chosen.push_back(each.candidate);
      }
    };
    const double most_strain = most_strain_by_chance(tuning_);
    const auto may_fit = [&](const Standing& each) { return each.strain <= most_strain; };
    const auto keeps = [&](const Standing& each) { return tuning_.keeps_allocator(each.candidate); };
    take(1, may_fit);
    take(1, [&](const Standing& each) { return may_fit(each) && keeps(each); });
    take(1, [&](const Standing& each) { return each.strain <= 1; });
    take(1, [&](const Standing& each) { return each.strain <= 1 && keeps(each); });
    // A leader may creep, and so may all of its allocator's.
    take(1, [&](const Standing& each) { return may_fit(each) && !keeps(each); });
    take(most_survivors, may_fit);
    take(most_survivors - 1, [&](const Standing& each) { return may_fit(each) && keeps(each); });
    return chosen;
  }

  void race() {
    std::vector<std::size_t> field = survivors();
    decisive_round_ = laboratory_.round();
    const double left_at_start = laboratory_.seconds_left();
    const std::int64_t screened = laboratory_.length();
    const Work& work = laboratory_.work();
    // Longer trials for the few tell more than the same again for many.
    const double affordable =
        left_at_start / work.seconds_for(std::min(work.most, screened * 3 / 2)) - trials_after_race - 1;
    field.resize(std::min(field.size(), static_cast<std::size_t>(std::max(0.0, affordable))));
    if (field.empty() || (!tuning_.judges_time() && screened >= work.most)) return;
    field.insert(field.begin(), baseline);
    const double trials =
        (static_cast<double>(field.size()) + trials_after_race) * (tuning_.judges_time() ? 2 : 1);
    const std::int64_t length = std::max(screened, work.length_for(left_at_start / trials));
    const double reserve = (1 - share_for_race) * left_at_start;
    laboratory_.begin_round(Stage::race, length);
    decisive_round_ = laboratory_.round();
    log::info(fmt::format("{}: racing the best {}, in trials of about {}", tuning_.workload, field.size() - 1,
                          format_seconds(laboratory_.seconds_of_trial())));
    for (int lap = 1; lap <= (tuning_.judges_time() ? most_timed_laps : 1); ++lap) {
      const double left = laboratory_.seconds_left();
      for (const std::size_t candidate : field) laboratory_.run(candidate);
      std::ranges::reverse(field);
      if (left - laboratory_.seconds_left() > laboratory_.seconds_left() - reserve) return;
    }
  }

  // The best of all and the best that keeps the allocator, unless one that is as good has been accepted.
  std::vector<std::size_t> finalists() const {
    std::vector<std::size_t> chosen;
    for (const Among among : {Among::all, Among::same_allocator}) {
      const std::optional<Proof> accepted = best_proof(tuning_, among);
      for (const Standing& each : standings_in(tuning_, decisive_round_)) {
        if (accepted && each.candidate == accepted->own.candidate) break;
        if (among == Among::same_allocator && !tuning_.keeps_allocator(each.candidate)) continue;
        if (entered_.contains(each.candidate) || pruned_.contains(each.candidate) ||
            !each.promises(least_gain / 2) || each.strain > most_strain_of_finalist ||
            is_foreseen_in_vain(tuning_, each))
          continue;
        chosen.push_back(each.candidate);
        break;
      }
    }
    if (!chosen.empty() || best_proof(tuning_, Among::all)) return chosen;
    // It may have been noise that put these past the limit, or behind the others, or made a setting seem
    // idle.
    for (const Standing& each : untested_prospects(tuning_)) {
      if (chosen.size() < 2 && !entered_.contains(each.candidate)) chosen.push_back(each.candidate);
    }
    return chosen;
  }

  // It comes before the confirmation, so that the reported figures are of just what is recommended.
  std::size_t without_idle_settings(std::size_t candidate) {
    const std::optional<Standing> found = standing_of(tuning_, candidate, decisive_round_);
    if (!found) return candidate;
    const Standing own = *found;
    const Candidate whole = tuning_.candidates[candidate];
    const Offer& offer = *std::ranges::find(offers_, whole.allocator.name,
                                            [](const Offer& each) { return each.plain.allocator.name; });
    for (const Candidate& each : each_without_one(whole, offer.plain)) {
      const std::size_t simpler = laboratory_.enter(each);
      if (simpler == baseline) continue;
      // One that fell far behind in short trials needs no long one.
      const std::optional<Standing> screened = standing_of(tuning_, simpler, 0);
      const std::optional<Standing> own_screened = standing_of(tuning_, candidate, 0);
      if (screened && own_screened && screened->cost > 1.5 * own_screened->cost) continue;
      if (!laboratory_.has_run(simpler) &&
          laboratory_.seconds_of_trial() < share_for_pruning * laboratory_.seconds_left())
        laboratory_.run(simpler);
      const std::optional<Standing> rest = standing_of(tuning_, simpler, decisive_round_);
      if (rest &&
          rest->cost <= own.cost * (least_worth_of_setting + 3 * std::hypot(own.noise, rest->noise)) &&
          rest->strain <=
              std::max(own.strain, most_strain_of_finalist) * std::sqrt(scatter_of_prices(tuning_))) {
        pruned_.insert(candidate);
        return without_idle_settings(simpler);
      }
    }
    return candidate;
  }

  Laboratory& laboratory_;
  Tuning& tuning_;
  const std::vector<Offer>& offers_;
  int decisive_round_ = 0;
  std::set<std::size_t> entered_;  // for a confirmation
  std::set<std::size_t> pruned_;
};

}  // namespace

void search(Laboratory& laboratory, const std::vector<Offer>& offers) { Search(laboratory, offers).run(); }

}  // namespace heapsoak::tune
