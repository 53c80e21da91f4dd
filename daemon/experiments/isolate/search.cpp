#include "experiments/isolate/search.hpp"

#include <tuple>

#include "experiments/isolate/selection.hpp"

namespace heapsoak::isolate {
namespace {

// Of the time at the start.
constexpr double share_after_hunt = 0.3;
constexpr double share_of_proof = 0.1;
constexpr double share_to_outlast = 0.4;
// The suspects' growth over the soak's. A load that is recorded on a busy machine has another pace.
constexpr double least_accounted = 0.15;
constexpr double most_accounted = 12;
constexpr double least_explained = 0.6;
constexpr double least_share_of_others = 0.4;  // a relay slows a load
constexpr double most_share_of_one = 2;
constexpr std::size_t most_suspects = 12;
constexpr std::size_t suspects_before_spread_is_tested = 3;
constexpr std::size_t groups_to_show_spread = 6;
constexpr int most_fruitless_hunts = 2;

class Search {
 public:
  Search(Laboratory& laboratory, const SearchOrder& order, Found& found)
      : laboratory_(laboratory),
        order_(order),
        material_(order.material),
        scales_(laboratory, order.material, order.gauge),
        found_(found),
        all_seconds_(laboratory.seconds_left()),
        proof_seconds_(std::min(share_of_proof * all_seconds_, order.proof_seconds)),
        rest_(material_.steps),
        expected_(order.gauge == Gauge::bytes ? material_.expected_bytes : material_.expected_count) {
    for (const std::size_t step : order.left_out) std::erase(rest_, step);
  }
  Search(const Search&) = delete;
  ~Search() { found_.experiments += scales_.experiments(); }

  void run() {
    for (const Material::Scope& scope : material_.scopes) {
      scope_ = &scope;
      hunt();
      if (found_.outcome != Outcome::not_known || !may_hunt() || accounted() >= least_accounted ||
          !order_.left_out.empty())
        break;
    }
    if (found_.outcome == Outcome::by_itself) return;
    const bool is_unlike_soak =
        accounted() > most_accounted || (accounted() < least_accounted && order_.left_out.empty());
    if (found_.is_rest_level && is_unlike_soak) {
      const bool needs_no_work = found_.suspects.empty() && order_.soak_per_second &&
                                 scales_.grows_by_itself({.per_second = *order_.soak_per_second});
      found_ = {.outcome = needs_no_work ? Outcome::by_itself : Outcome::not_reproduced,
                .bounded = found_.bounded};
      return;
    }
    if (found_.outcome == Outcome::everywhere) found_.suspects.resize(1);
    prove_all();
    if (found_.outcome == Outcome::isolated && expected_) hold_against_soak();
  }

 private:
  Script script_with(const Steps& steps) const { return script_of(material_, *scope_, steps); }
  double moves_of(const Steps& steps) const { return static_cast<double>(script_with(steps).moves()); }
  double all_moves_of(std::size_t step) const {
    return static_cast<double>(std::ranges::count(material_.items, step, &Material::Item::step));
  }
  double share_of_scope() const {
    return static_cast<double>(scope_->items.size()) / static_cast<double>(material_.items.size());
  }
  bool may_hunt() const { return laboratory_.seconds_left() > share_after_hunt * all_seconds_; }

  // 1 if the soak's rate is not known.
  double accounted() const {
    if (found_.suspects.empty()) return 0;
    double sum = 0;
    for (const Suspect& each : found_.suspects) sum += each.per_move * all_moves_of(each.step);
    return expected_ ? sum / *expected_ : 1;
  }
  double share_of(const Suspect& suspect) const {
    return suspect.per_move * all_moves_of(suspect.step) / *expected_;
  }

  // A runtime that warms up gains as much as a small leak does, and for longer than most experiments take. So
  // once what has lasted explains the soak, uneven growth beside it gets the time to fade.
  Growth weigh_beside_causes(const Steps& steps, double bar) {
    double lasting = 0;  // in a repeat of this scope
    for (const Suspect& each : found_.suspects) {
      if (std::ranges::count(steps, each.step) == 0)
        lasting += std::min(each.per_move * moves_of({each.step}), each.alone.value());
    }
    const bool is_explained =
        lasting > 0 && lasting >= least_accounted * expected_.value_or(0) * share_of_scope();
    Growth growth = scales_.weigh(script_with(steps), is_explained ? std::min(bar, lasting / 3) : bar);
    const bool is_plain =
        growth.is_level() ||
        (growth.grows() && growth.per_repeat->low > std::min(0.97 * growth.value(), 1.5 * lasting));
    const double seconds = std::min(share_to_outlast * all_seconds_,
                                    laboratory_.seconds_left() - share_after_hunt * all_seconds_);
    if (is_plain || !is_explained || seconds <= 0) return growth;
    const Growth later =
        scales_.outlast(script_with(steps), std::min(std::max(bar, bar_), lasting / 3), seconds);
    return later.per_repeat ? later : growth;
  }

  // Takes suspects out of the load until the rest is level.
  void hunt() {
    bar_ = expected_.value_or(0) * share_of_scope() / 4;
    found_.is_rest_level = false;
    found_.cleared = found_.astray = {};
    laboratory_.restart();
    Growth rest = scales_.weigh(script_with(rest_), bar_);
    if (rest.grows() && found_.suspects.empty() && scales_.grows_by_itself(rest)) {
      found_.outcome = Outcome::by_itself;
      return;
    }
    if (!expected_) bar_ = rest.value() / 4;
    for (int fruitless = 0; !rest.is_level() && may_hunt() && found_.suspects.size() < most_suspects;) {
      if (rest.grows() && found_.suspects.size() == suspects_before_spread_is_tested && is_spread(rest)) {
        found_.outcome = Outcome::everywhere;
        return;
      }
      // Noise is no reason to stop, since a half has a larger share of what leaks.
      // A runtime that is still warming up gains more than the soak did.
      const bool is_first = found_.suspects.empty() && expected_;
      const double growth = !is_first      ? rest.value()
                            : rest.grows() ? std::min(rest.value(), 4 * bar_)
                                           : 4 * bar_;
      const bool may_grow =
          rest.grows() || (rest.per_repeat && growth > bar_ && rest.per_repeat->high > growth);
      if (!(may_grow && take_out_one(growth)) && ++fruitless > most_fruitless_hunts) break;
      rest = weigh_beside_causes(rest_, bar_);
    }
    if (rest_.empty() && found_.suspects.size() >= suspects_before_spread_is_tested) {
      found_.outcome = Outcome::everywhere;
      return;
    }
    // What no step could be found for is too little to matter.
    const bool is_slight = !found_.suspects.empty() && rest.per_repeat && rest.per_repeat->high < bar_;
    if (rest.is_level() || is_slight) clear_rest(rest);
  }

  // False if it has found nothing.
  bool take_out_one(double growth) {
    std::optional<Suspect> suspect = narrow(growth);
    if (!suspect) return false;
    const double own = suspect->per_move * moves_of({suspect->step});
    const Growth alone = scales_.endure(script_with({suspect->step}), own, proof_seconds_ / 4, false);
    // Either it has filled a cache by now, or it grows only beside another step.
    if (alone.is_level() &&
        scales_.weigh_against(script_with(joined(suspect->context, {suspect->step})), own / 4).is_level()) {
      if (std::ranges::count(found_.bounded, suspect->step) > 0) return false;
      found_.bounded.push_back(suspect->step);
      return true;
    }
    bar_ = std::min(bar_, growth / 4);
    suspect->alone = alone;
    found_.suspects.push_back(*suspect);
    std::erase(rest_, suspect->step);
    laboratory_.restart();
    return true;
  }

  // By halves. Where neither half grows, the first stays as the context of the second.
  std::optional<Suspect> narrow(double growth) {
    Steps context;
    Steps group = rest_;
    double latest = growth;
    while (group.size() > 1) {
      if (!may_hunt()) return std::nullopt;
      const auto [first, second] = halves_of(group);
      std::pair<Steps, paired::Estimate> surest;
      const auto takes = [&](const Steps& steps) {
        const Growth own = scales_.weigh_against(script_with(joined(context, steps)), growth / 3);
        const bool grows = own.grows() || (!own.is_level() && own.value() > growth / 3);
        if (own.per_repeat && own.per_repeat->low > surest.second.low) surest = {steps, *own.per_repeat};
        if (grows) growth = std::min(growth, latest = own.value());
        return grows;
      };
      // Noise and a warm-up come with every move, so a leak stands out more in the half with far fewer.
      const bool is_second_rare = context.empty() && 2 * moves_of(second) < moves_of(first);
      const auto [earlier, later] = is_second_rare ? std::tie(second, first) : std::tie(first, second);
      if (takes(earlier)) {
        group = earlier;
      } else if (context.empty() && takes(later)) {
        group = later;
      } else if (context.empty() && surest.second.low > std::max(growth / 6, surest.second.value / 2)) {
        // Less than was looked for, but that is too much where the load was slowed as it was recorded.
        group = surest.first;
        growth = latest = surest.second.value;
      } else if (!context.empty() || takes(group)) {
        context = joined(context, first);
        group = second;
      } else {
        return std::nullopt;
      }
    }
    return Suspect{group.front(), latest / std::max(1.0, moves_of(group)), context};
  }

  bool is_spread(const Growth& rest) {
    if (rest_.size() < 2) return false;
    const std::size_t groups = std::min(groups_to_show_spread, rest_.size());
    for (std::size_t group = 0; group < groups; ++group) {
      Steps steps;
      for (std::size_t place = group; place < rest_.size(); place += groups) steps.push_back(rest_[place]);
      if (!scales_.weigh_against(script_with(steps), rest.value() * moves_of(steps) / moves_of(rest_) / 4)
               .grows())
        return false;
    }
    return true;
  }

  // `with` is the growth of the rest and the suspect. For the only suspect, the soak has shown that too.
  void note_share(Suspect& suspect, const Growth& with, bool is_alone) const {
    suspect.is_needed = with.grows() || (is_alone && expected_);
    if (with.grows()) {
      suspect.per_move = with.value() / moves_of({suspect.step});
    } else if (suspect.is_needed) {
      const double in_soak = *expected_ / all_moves_of(suspect.step);
      if (suspect.per_move > 3 * in_soak) suspect.per_move = in_soak;
    }
  }

  // Each suspect is put back by itself. One that then does nothing had only lacked the step that undoes it.
  void clear_rest(Growth rest) {
    found_.is_rest_level = true;
    const bool is_alone = found_.suspects.size() == 1 && order_.left_out.empty();
    for (auto suspect = found_.suspects.begin(); suspect != found_.suspects.end();) {
      const Steps steps = joined(rest_, {suspect->step});
      const double bar = suspect->per_move * moves_of({suspect->step}) / 4;
      const Growth with =
          suspect->alone.grows() ? scales_.weigh(script_with(steps), bar) : weigh_beside_causes(steps, bar);
      if (!with.is_level()) {
        note_share(*suspect++, with, is_alone);
        continue;
      }
      rest_ = steps;
      rest = with;
      suspect = found_.suspects.erase(suspect);
    }
    double growth = 0;
    for (const Suspect& each : found_.suspects) growth += each.per_move * moves_of({each.step});
    if (growth > 0) found_.cleared_share = std::max(0.0, rest.per_repeat->high) / growth;
    for (const std::size_t step : rest_)
      (rest.astray.contains(step) ? found_.astray : found_.cleared).push_back(step);
  }

  void prove_all() {
    std::ranges::sort(found_.suspects, std::greater(), [&](const Suspect& each) {
      return std::tuple(each.is_needed, each.alone.grows(), each.per_move * moves_of({each.step}));
    });
    // One that noise has left in doubt is a part of the load that is not shown to be level.
    const bool is_rest_known =
        found_.is_rest_level && std::ranges::all_of(found_.suspects, &Suspect::is_needed);
    const bool has_several = found_.suspects.size() > 1;
    for (std::size_t done = 0; done < found_.suspects.size();) {
      const double left = laboratory_.seconds_left();
      const auto waiting = static_cast<double>(found_.suspects.size() - done);
      const double seconds = std::min(proof_seconds_, left / waiting / 5);
      Suspect& suspect = found_.suspects[done];
      for (const bool is_always_fresh : {false, true}) {
        // For both proofs, and for the experiment that is under way by then.
        const double leave = left * (waiting - 1) / waiting + 3 * seconds;
        if (suspect.shrunk || has_stopped(suspect) || laboratory_.seconds_left() < leave) break;
        // What another has left may expire meanwhile, and make a step seem to need company.
        if (has_several) laboratory_.restart();
        prove(suspect,
              {material_, *scope_, suspect.step, rest_, suspect.context, suspect.per_move, leave,
               is_always_fresh},
              seconds);
      }
      if (has_stopped(suspect)) {
        found_.bounded.push_back(suspect.step);
        found_.suspects.erase(found_.suspects.begin() + static_cast<std::ptrdiff_t>(done));
        continue;
      }
      if (suspect.shrunk && is_rest_known && found_.outcome == Outcome::not_known)
        found_.outcome = Outcome::isolated;
      ++done;
    }
  }

  // The replay may lack a cause of the soak's growth, or have one that the soak had not.
  void hold_against_soak() {
    const double all = accounted();
    double of_proved = 0;
    for (const Suspect& each : found_.suspects) of_proved += each.shrunk ? share_of(each) : 0;
    for (Suspect& each : found_.suspects) {
      const double others = of_proved - share_of(each);
      if (each.shrunk && share_of(each) > most_share_of_one && others > least_share_of_others &&
          others < most_share_of_one)
        each.times_soak = share_of(each);
    }
    // The first is too little where the relay has slowed the load, and the second where there was a warm-up.
    const double recorded = material_.recorded.of(order_.gauge).value_or(0) -
                            (order_.gauge == Gauge::bytes ? material_.grain_bytes : 0);
    const double explained = std::max(all, recorded > 0 ? all * *expected_ / recorded : 0);
    if (explained >= least_explained || !order_.left_out.empty()) return;
    found_.explained_share = explained;
    found_.cleared = {};
  }

  // As the load has sent it, for a part that was left out may be what makes it expire.
  bool lasts_as_recorded(Suspect& suspect, const Shrunk& shrunk, double seconds) {
    if (!shrunk.with_all_parts) return true;
    laboratory_.restart();
    const auto& [script, per_repeat] = *shrunk.with_all_parts;
    const Endurance whole = scales_.endure(script, per_repeat, seconds, true);
    if (!whole.per_repeat || whole.value() > per_repeat / 4) return true;
    suspect.proof = whole;
    return false;
  }

  static bool has_stopped(const Suspect& suspect) {
    return suspect.proof.is_level() && suspect.proof.grew_at_first;
  }

  void prove(Suspect& suspect, const ShrinkOrder& order, double seconds) {
    const std::optional<Shrunk> shrunk = shrink(scales_, order);
    if (!shrunk || !lasts_as_recorded(suspect, *shrunk, seconds / 2)) return;
    laboratory_.restart();
    suspect.proof = scales_.endure(shrunk->script, shrunk->per_repeat, seconds, true);
    if (!suspect.proof.grows() || scales_.grows_by_itself(suspect.proof)) return;
    suspect.shrunk = shrunk;
    order_.proved(suspect);
  }

  Laboratory& laboratory_;
  const SearchOrder& order_;
  const Material& material_;
  Scales scales_;
  Found& found_;
  double all_seconds_;
  double proof_seconds_;
  Steps rest_;
  std::optional<double> expected_;
  const Material::Scope* scope_ = nullptr;
  double bar_ = 0;  // what must be ruled out for the rest to be level
};

}  // namespace

void search(Laboratory& laboratory, const SearchOrder& order, Found& found) {
  Search(laboratory, order, found).run();
}

}  // namespace heapsoak::isolate
