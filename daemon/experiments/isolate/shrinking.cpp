#include "experiments/isolate/shrinking.hpp"

#include "experiments/isolate/selection.hpp"

namespace heapsoak::isolate {
namespace {

constexpr double alike_within = 2;
// What is kept is often a part of the request, and shrinks with it.
constexpr double least_share_with_fewer_parts = 1.0 / 8;
constexpr std::size_t most_candidates = 512;

class Shrinker {
 public:
  Shrinker(Scales& scales, const ShrinkOrder& order)
      : scales_(scales), order_(order), material_(order.material) {}

  std::optional<Shrunk> run() {
    const Steps companions = find_companions();
    if (!find_scene(companions)) return std::nullopt;
    drop_moves();
    try_waiting();
    drop_parts();
    try_old_values();
    return shrunk_;
  }

 private:
  bool has_time() const { return scales_.laboratory().seconds_left() > order_.seconds_to_leave; }
  Scene& scene() { return shrunk_.script.scenes.front(); }
  const Material::Item& item_of(const Move& move) const { return material_.items[move.item]; }

  Growth weigh(const Script& script, double bar) {
    if (order_.is_always_fresh) scales_.laboratory().restart();
    return scales_.weigh_against(script, bar);
  }

  Steps find_companions() {
    const auto moves = static_cast<double>(script_of(material_, order_.scope, {order_.step}).moves());
    const double in_load = order_.per_move * moves;
    const auto suffices = [&](const Steps& fewer) {
      if (!has_time()) return false;
      const Growth growth =
          weigh(script_of(material_, order_.scope, joined(fewer, {order_.step})), in_load / alike_within);
      return growth.grows() && growth.value() < in_load * alike_within;
    };
    return fewest_of(!order_.likely.empty() && suffices(order_.likely) ? order_.likely : order_.others,
                     suffices);
  }

  // Only some of a step's requests may leak.
  bool find_scene(const Steps& companions) {
    std::set<std::size_t> steps(companions.begin(), companions.end());
    steps.insert(order_.step);
    std::vector<Scene> scenes;
    for (const std::size_t item : order_.scope.leads) {
      if (material_.items[item].step != order_.step || scenes.size() == most_candidates) continue;
      Scene& scene = scenes.emplace_back();
      for (const std::size_t each : material_.surroundings(item, steps)) scene.push_back({each});
    }
    if (scenes.empty()) return false;
    // The first of a load may have nothing before it.
    if (take_if_it_grows(scenes[scenes.size() / 2])) return true;
    for (double per_scene = order_.per_move; scenes.size() > 1 && has_time();) {
      auto [first, second] = halves_of(scenes);
      const auto count = static_cast<double>(first.size());
      const Growth growth = weigh({first}, count * per_scene / 4);
      if (growth.grows()) per_scene = std::max(per_scene, growth.value() / count);
      scenes = std::move(growth.grows() ? first : second);
    }
    return scenes.size() == 1 && take_if_it_grows(scenes.front());
  }

  bool take_if_it_grows(const Scene& candidate) {
    const Growth growth = weigh({{candidate}}, order_.per_move / 4);
    if (!growth.grows()) return false;
    shrunk_ = {{{candidate}}, growth.value()};
    astray_ = growth.astray;
    return true;
  }

  // `different` if it has been taken, and `same` if it does not grow.
  paired::Answer offer(const Script& script, double least_share) {
    if (!has_time()) return paired::Answer::not_known;
    const Growth growth = weigh(script, shrunk_.per_repeat * least_share);
    if (!growth.grows()) return growth.answer;
    if (growth.value() > shrunk_.per_repeat * alike_within || !std::ranges::includes(astray_, growth.astray))
      return paired::Answer::not_known;
    shrunk_.script = script;
    shrunk_.per_repeat = growth.value();
    astray_ = growth.astray;
    return paired::Answer::different;
  }

  void drop_moves() {
    const auto is_own = [&](const Move& move) { return item_of(move).step == order_.step; };
    fewest_of(scene(), [&](const Scene& fewer) {
      // Two of its moves may each leak by themselves.
      return std::ranges::any_of(fewer, is_own) && offer({{fewer}}, 0.4) == paired::Answer::different;
    });
  }

  static std::optional<bool> is_needed(paired::Answer without) {
    return without == paired::Answer::not_known ? std::nullopt
                                                : std::optional(without == paired::Answer::same);
  }

  void try_waiting() {
    Script patient = shrunk_.script;
    for (Move& move : patient.scenes.front()) move.waits = item_of(move).leaves_early;
    const bool leaves = std::ranges::any_of(patient.scenes.front(), &Move::waits);
    shrunk_.needs_early_leave = leaves ? is_needed(offer(patient, 1 / alike_within)) : false;
  }

  void drop_parts() {
    using Place = std::pair<std::size_t, std::size_t>;  // a move, and a part of it
    std::vector<Place> all;
    for (std::size_t move = 0; move < scene().size(); ++move) {
      for (const std::size_t part : material_.optional_parts(scene()[move].item))
        all.emplace_back(move, part);
    }
    fewest_of(all, [&](const std::vector<Place>& fewer) {
      if (!has_time()) return false;
      Script script = shrunk_.script;
      for (const Place& place : all) {
        if (!std::ranges::binary_search(fewer, place))
          script.scenes.front()[place.first].dropped.insert(place.second);
      }
      return offer(script, least_share_with_fewer_parts) == paired::Answer::different;
    });
  }

  void try_old_values() {
    Script same = shrunk_.script;
    same.keeps_values = true;
    const bool has_any =
        std::ranges::any_of(scene(), [&](const Move& each) { return item_of(each).has_new_values; });
    shrunk_.needs_new_values = has_any ? is_needed(offer(same, 1 / alike_within)) : false;
  }

  Scales& scales_;
  const ShrinkOrder& order_;
  const Material& material_;
  Shrunk shrunk_;
  std::set<std::size_t> astray_;
};

}  // namespace

std::optional<Shrunk> shrink(Scales& scales, const ShrinkOrder& order) {
  return Shrinker(scales, order).run();
}

}  // namespace heapsoak::isolate
