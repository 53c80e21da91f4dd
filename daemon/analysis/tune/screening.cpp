#include "analysis/tune/screening.hpp"

#include <fmt/format.h>

#include "analysis/tune/standing.hpp"
#include "analysis/tune/trade_offs.hpp"
#include "base/log.hpp"

namespace heapsoak::tune {
namespace {

// Settings together get about as many trials as this share of those alone.
constexpr double share_for_combining = 0.35;
// However few the settings, so that the race has longer trials.
constexpr double fewest_shares = 30;
// An allocator whose best so far costs this much more than the leader gets no further trials.
constexpr double hopeless_factor = 1.3;
constexpr double trials_for_confirming = 14;
// So that a drift of the machine's speed shows in the baseline too.
constexpr int trials_between_baselines = 8;

class Screening {
 public:
  Screening(Laboratory& laboratory, const std::vector<Offer>& offers, double seconds)
      : laboratory_(laboratory), offers_(offers), reserve_(laboratory.seconds_left() - seconds) {
    std::size_t trials = 2;
    for (const Offer& offer : offers)
      trials += 2 + offer.choices.size() / (&offer == &offers.front() ? 1 : 2);
    const double each =
        seconds / std::max(fewest_shares, (1 + share_for_combining) * static_cast<double>(trials));
    laboratory.begin_round(Stage::screening, laboratory.work().length_for(each));
    // Where trials cannot be made short, it may take all but what a confirmation needs.
    if (laboratory.seconds_of_trial() > each)
      reserve_ = std::min(reserve_, trials_for_confirming * laboratory.seconds_of_trial());
  }

  void run() {
    const Offer& present = offers_.front();
    log::info(fmt::format("{}: screening, in trials of about {}", laboratory_.tuning().workload,
                          format_seconds(laboratory_.seconds_of_trial())));
    attempt(present.plain);
    for (const Choice& choice : present.choices) {
      if (choice.is_indicated) attempt(with_choice(present.plain, choice));
    }
    for (const Offer& offer : offers_) attempt(offer.plain);
    try_singly(present);
    for (const Offer& offer : offers_) attempt(all_at_once(offer));
    const std::vector<const Offer*> rivals = hopeful_rivals();
    for (const Offer* rival : rivals) try_singly(*rival);
    laboratory_.tuning().is_screened = !is_short_of_time_;
    combine(present);
    if (const std::vector<const Offer*> hopeful = hopeful_rivals(); !hopeful.empty())
      combine(*hopeful.front());
  }

 private:
  std::optional<Standing> standing(const Candidate& candidate) const {
    const std::vector<Candidate>& all = laboratory_.tuning().candidates;
    return standing_of(laboratory_.tuning(), std::ranges::find(all, candidate) - all.begin(),
                       laboratory_.round());
  }

  // Endless for one that has failed, has had no trial, or is far past the limit.
  double cost(const Candidate& candidate) const {
    const std::optional<Standing> found = standing(candidate);
    return found && found->strain <= most_strain_by_chance(laboratory_.tuning()) ? found->cost : HUGE_VAL;
  }

  void attempt(const Candidate& candidate) {
    if (standing(candidate)) return;
    if (laboratory_.seconds_left() - reserve_ < laboratory_.seconds_of_trial() && trials_ > 0) {
      is_short_of_time_ = true;
      return;
    }
    if (++trials_ % trials_between_baselines == 0 && laboratory_.tuning().judges_time())
      laboratory_.run(baseline);
    laboratory_.run(laboratory_.enter(candidate));
  }

  void try_singly(const Offer& offer) {
    for (const Choice& choice : offer.choices) attempt(with_choice(offer.plain, choice));
  }

  // Each setting at its first value. It shows at one stroke what an allocator can do, and finds pairs that
  // work only together.
  static Candidate all_at_once(const Offer& offer) {
    Candidate all = offer.plain;
    for (const Choice& choice : offer.choices) {
      if (choice.name != purge_choice && !all.choices.contains(choice.name)) all = with_choice(all, choice);
    }
    return all;
  }

  // The other allocators that some settings could make the leader, the likeliest first. All of their settings
  // at once may be too slow where one alone is not, so the limit is left aside.
  std::vector<const Offer*> hopeful_rivals() const {
    const Tuning& tuning = laboratory_.tuning();
    double leader = 1;
    std::map<std::string, double> best;
    for (const Standing& each : standings_in(tuning, laboratory_.round())) {
      if (each.strain <= 1) leader = std::min(leader, each.goal_ratio);
      double& own =
          best.try_emplace(tuning.candidates[each.candidate].allocator.name, HUGE_VAL).first->second;
      own = std::min(own, each.goal_ratio);
    }
    const auto best_of = [&](const Offer* offer) {
      return best.try_emplace(offer->plain.allocator.name, HUGE_VAL).first->second;
    };
    std::vector<const Offer*> rivals;
    for (const Offer& offer : std::span(offers_).subspan(1)) {
      const std::optional<Standing> plain = standing(offer.plain);
      const bool has_room = plain && (plain->goal_ratio > best_of(&offer) * 1.05 ||
                                      plain->goal_ratio > leader * hopeless_factor);
      if (has_room && best_of(&offer) <= leader * hopeless_factor && best_of(&offer) < 1)
        rivals.push_back(&offer);
    }
    std::ranges::stable_sort(rivals, {}, best_of);
    return rivals;
  }

  // From the best setting alone, it keeps each further one that pays.
  void combine(const Offer& offer) {
    std::vector<Choice> choices = offer.choices;
    std::ranges::stable_sort(choices, {},
                             [&](const Choice& choice) { return cost(with_choice(offer.plain, choice)); });
    Candidate best = offer.plain;
    for (const Choice& choice : choices) {
      if (best.choices.contains(choice.name) || std::isinf(cost(with_choice(offer.plain, choice)))) continue;
      const Candidate more = with_choice(best, choice);
      attempt(more);
      if (cost(more) < cost(best)) best = more;
    }
  }

  Laboratory& laboratory_;
  const std::vector<Offer>& offers_;
  double reserve_;
  int trials_ = 0;
  bool is_short_of_time_ = false;
};

}  // namespace

void screen(Laboratory& laboratory, const std::vector<Offer>& offers, double seconds) {
  Screening(laboratory, offers, seconds).run();
}

}  // namespace heapsoak::tune
