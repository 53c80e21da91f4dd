#include "experiments/explain/leak_order.hpp"

#include <algorithm>

#include "analysis/frames.hpp"

namespace heapsoak::explain {
namespace {

bool suspects(std::span<const Decision> decisions, Part part) {
  return std::ranges::any_of(decisions, [&](const Decision& each) {
    return each.measurement.part == part &&
           (each.outcome == Outcome::fail || each.outcome == Outcome::inconclusive);
  });
}

// A runtime takes much of its objects from malloc, so the lines of script come first if together they explain
// half as much. A census also counts garbage, which the soak has told from growth.
std::span<const Leak> ahead_of(std::span<const Leak> scripts, std::span<const Leak> native,
                               std::span<const Decision> of_soak) {
  if (!scripts.empty() && suspects(of_soak, Part::runtime_heap) && !suspects(of_soak, Part::live)) return {};
  std::int64_t explained = 0;
  for (const Leak& each : scripts) explained += each.growth_bytes;
  return {native.begin(),
          std::ranges::find_if(native, [&](const Leak& each) { return each.growth_bytes <= 2 * explained; })};
}

// What a runtime keeps for the program's objects can outweigh those.
void put_own_line_first(std::vector<Leak>& leaks) {
  const auto own = std::ranges::find_if(leaks, [](const Leak& each) {
    return each.lost_bytes.value_or(0) > 0 || !is_all_machinery(each.frames);
  });
  if (own != leaks.end() && own->source != "census" &&
      (!own->held_by.empty() || 10 * own->growth_bytes >= leaks.front().growth_bytes))
    std::rotate(leaks.begin(), own, own + 1);
}

}  // namespace

std::vector<Leak> order_leaks(std::vector<Leak> of_scripts, std::span<const Leak> native,
                              std::span<const Decision> of_soak) {
  const std::span<const Leak> ahead = ahead_of(of_scripts, native, of_soak);
  std::vector<Leak> leaks = std::move(of_scripts);
  leaks.insert(leaks.begin(), ahead.begin(), ahead.end());
  // What is lost is no object of theirs.
  for (const Leak& each : native.subspan(ahead.size())) {
    const auto place = std::find_if(leaks.begin() + std::ssize(ahead), leaks.end(), [&](const Leak& other) {
      return other.growth_bytes < each.lost_bytes.value_or(0) / 2;
    });
    leaks.insert(place, each);
  }
  put_own_line_first(leaks);
  return leaks;
}

}  // namespace heapsoak::explain
