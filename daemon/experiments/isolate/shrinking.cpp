#include "experiments/isolate/shrinking.hpp"

#include "experiments/isolate/selection.hpp"

namespace heapsoak::isolate {
namespace {

constexpr double alike_within = 2;
// What is kept is often a part of the request, and shrinks with it.
constexpr double least_share_with_fewer_parts = 1.0 / 8;
constexpr std::size_t most_candidates = 512;
constexpr std::size_t most_tried_undoers = 4;
constexpr double most_rounds_of_candidates = 4;

class Shrinker {
 public:
  Shrinker(Scales& scales, const ShrinkOrder& order)
      : scales_(scales), order_(order), material_(order.material) {}

  std::optional<Shrunk> run() {
    find_undoer();
    if (!find_scene(find_companions())) return std::nullopt;
    release_undoers();
    drop_moves();
    try_waiting();
    const std::pair whole(shrunk_.script, shrunk_.per_repeat);
    drop_parts([](const Move&) { return true; });
    if (std::ranges::any_of(scene(), [](const Move& each) { return !each.dropped.empty(); }))
      shrunk_.with_all_parts = whole;
    add_givers();
    try_old_values();
    return shrunk_;
  }

 private:
  bool has_time() const { return scales_.laboratory().seconds_left() > order_.seconds_to_leave; }
  Scene& scene() { return shrunk_.script.scenes.front(); }
  const Material::Item& item_of(const Move& move) const { return material_.items[move.item]; }

  Script script_with(const std::vector<Scene>& scenes) const {
    return {.scenes = scenes, .keeps_pauses = order_.scope.keeps_pauses};
  }

  Growth weigh(const Script& script, double bar) {
    if (order_.is_always_fresh) scales_.laboratory().restart();
    return scales_.weigh_against(script, bar);
  }

  double growth_in_load() const {
    return order_.per_move * static_cast<double>(script_of(material_, order_.scope, {order_.step}).moves());
  }

  Growth weigh_with(const Steps& others, double bar) {
    return weigh(script_of(material_, order_.scope, joined(others, {order_.step})), bar);
  }

  Steps possible_undoers() const {
    Steps steps = order_.others.size() <= most_tried_undoers ? order_.others : material_.enders(order_.step);
    std::erase_if(steps, [&](std::size_t each) { return std::ranges::count(order_.others, each) == 0; });
    steps.resize(std::min(steps.size(), most_tried_undoers));
    return steps;
  }

  // A step that makes something grows by itself just as it does where a third step keeps a second from
  // undoing that. So the one with which it is level must stay.
  void find_undoer() {
    const Steps tried = possible_undoers();
    const double bar = growth_in_load() / 4;
    if (tried.empty() || order_.others.size() < 2 || !has_time() || !weigh_with({}, bar).grows()) return;
    const auto undoer = std::ranges::find_if(
        tried, [&](std::size_t step) { return has_time() && weigh_with({step}, bar).is_level(); });
    if (undoer != tried.end()) undoers_ = {*undoer};
  }

  Steps find_companions() {
    const double in_load = growth_in_load();
    bool is_partly_undone = false;
    const auto suffices = [&](const Steps& fewer) {
      if (!has_time()) return false;
      const Growth growth = weigh_with(joined(fewer, undoers_), in_load / alike_within);
      const bool is_more = growth.grows() && growth.value() >= in_load * alike_within;
      is_partly_undone = is_partly_undone || is_more;
      return growth.grows() && !is_more;
    };
    const Steps fewest = fewest_of(
        !order_.likely.empty() && suffices(order_.likely) ? order_.likely : order_.others, suffices);
    // In the few scenes in which it fails, leaving it out makes no difference.
    for (const std::size_t step : possible_undoers()) {
      if (is_partly_undone && std::ranges::count(fewest, step) > 0) undoers_.push_back(step);
    }
    return joined(fewest, undoers_);
  }

  // Only some of a step's requests may leak.
  bool find_scene(const Steps& companions) {
    std::set<std::size_t> steps(companions.begin(), companions.end());
    // An undoing that goes by a value is there for this move alone, and not for the one before it.
    const Steps enders = material_.enders(order_.step);
    if (std::ranges::find_first_of(undoers_, enders) == undoers_.end()) steps.insert(order_.step);
    std::vector<Scene> scenes;
    for (const std::size_t item : order_.scope.leads) {
      if (material_.items[item].step != order_.step || scenes.size() == most_candidates) continue;
      Scene& scene = scenes.emplace_back();
      for (const std::size_t each : material_.surroundings(item, steps)) scene.push_back({each});
    }
    if (scenes.empty()) return false;
    // The first of a load may have nothing before it.
    const Growth usual = take_if_it_grows(scenes[scenes.size() / 2]);
    if (usual.grows()) return true;
    // They are played one after another, and each may wait for the program.
    const double fitting =
        most_rounds_of_candidates * scales_.seconds_of_round() / std::max(usual.seconds, 1e-6);
    scenes.resize(
        static_cast<std::size_t>(std::min(static_cast<double>(scenes.size()), std::max(2.0, fitting))));
    for (double per_scene = order_.per_move; scenes.size() > 1 && has_time();) {
      auto [first, second] = halves_of(scenes);
      const auto count = static_cast<double>(first.size());
      const Growth growth = weigh(script_with(first), count * per_scene / 4);
      if (growth.grows()) per_scene = std::max(per_scene, growth.value() / count);
      scenes = std::move(growth.grows() ? first : second);
    }
    return scenes.size() == 1 && take_if_it_grows(scenes.front()).grows();
  }

  Growth take_if_it_grows(const Scene& candidate) {
    Growth growth = weigh(script_with({candidate}), order_.per_move / 4);
    if (!growth.grows()) return growth;
    shrunk_ = {script_with({candidate}), growth.value()};
    astray_ = growth.astray;
    return growth;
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

  // Where they work in this scene, its growth shows what they need, as it does for any other move.
  void release_undoers() {
    if (undoers_.empty() || !has_time()) return;
    Scene bare = scene();
    std::erase_if(bare,
                  [&](const Move& move) { return std::ranges::count(undoers_, item_of(move).step) > 0; });
    if (weigh(script_with({bare}), shrunk_.per_repeat * alike_within).grows()) undoers_.clear();
  }

  void drop_moves() {
    // Two of its own moves may each leak by themselves.
    const auto needed_in = [&](const Scene& moves) {
      return std::ranges::count_if(joined(undoers_, {order_.step}), [&](std::size_t step) {
        return std::ranges::any_of(moves, [&](const Move& move) { return item_of(move).step == step; });
      });
    };
    const auto needed = needed_in(scene());
    fewest_of(scene(), [&](const Scene& fewer) {
      return needed_in(fewer) == needed && offer(script_with({fewer}), 0.4) == paired::Answer::different;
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

  void drop_parts(const std::function<bool(const Move&)>& is_tried) {
    using Place = std::pair<std::size_t, std::size_t>;  // a move, and a part of it
    std::vector<Place> all;
    for (std::size_t move = 0; move < scene().size(); ++move) {
      // Without one of its parts, it might undo nothing.
      if (std::ranges::count(undoers_, item_of(scene()[move]).step) > 0 || !is_tried(scene()[move])) continue;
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

  // A recorded token may still be good, but is not stored, so that nobody could give it to the reproducer.
  void add_givers() {
    std::set<std::size_t> lacking;
    for (const Move& move : scene()) lacking.merge(material_.givers(move));
    for (const Move& move : scene()) lacking.erase(move.item);
    Script whole = shrunk_.script;
    for (const std::size_t item : lacking) whole.scenes.front().push_back({item});
    std::ranges::sort(whole.scenes.front(), {}, &Move::item);
    if (!lacking.empty() && offer(whole, 1 / alike_within) == paired::Answer::different)
      drop_parts([&](const Move& move) { return lacking.contains(move.item); });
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
  Steps undoers_;
  Shrunk shrunk_;
  std::set<std::size_t> astray_;
};

}  // namespace

std::optional<Shrunk> shrink(Scales& scales, const ShrinkOrder& order) {
  return Shrinker(scales, order).run();
}

}  // namespace heapsoak::isolate
