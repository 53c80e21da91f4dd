#include "analysis/gate/count_sites.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace heapsoak::gate {
namespace {

constexpr std::size_t most_count_sites = 20;
constexpr double rounding_of_counts = 1e-9;

using SiteGroups = std::map<std::string, std::vector<CountSite>>;

// A frame without a name has only an offset, which no other build shares.
std::string without_place(const std::string& frame) {
  return frame.substr(0, std::min(frame.rfind(" ("), frame.rfind("+0x")));
}

SiteGroups by_functions(std::vector<CountSite> stacks) {
  std::ranges::stable_sort(stacks, std::greater(), &CountSite::allocations_per_call);
  SiteGroups groups;
  for (const CountSite& stack : stacks) {
    std::vector<CountSite>& group = groups[without_place(stack.frames.at(0)) + '\n' +
                                           (stack.frames.size() > 1 ? without_place(stack.frames[1]) : "")];
    const auto same =
        std::ranges::find_if(group, [&](const CountSite& each) { return each.frames[0] == stack.frames[0]; });
    if (same == group.end()) {
      group.push_back(stack);
    } else {
      same->allocations_per_call += stack.allocations_per_call;
      same->bytes_per_call += stack.bytes_per_call;
    }
  }
  return groups;
}

// Each pass pairs what the one before has left, by a weaker likeness.
void set_changes(std::vector<CountSite>& sites, std::vector<CountSite> old) {
  const auto near = [](double first, double second) {
    return std::abs(first - second) <= rounding_of_counts * (1 + first);
  };
  for (int pass = 0; pass < 4; ++pass) {
    for (CountSite& site : sites) {
      const auto match = std::ranges::find_if(old, [&](const CountSite& each) {
        const bool same_count = near(each.allocations_per_call, site.allocations_per_call);
        return std::array{same_count && near(each.bytes_per_call, site.bytes_per_call),
                          each.frames[0] == site.frames[0], same_count, true}
            .at(pass);
      });
      if (site.change_per_call || match == old.end()) continue;
      site.change_per_call = near(site.allocations_per_call, match->allocations_per_call)
                                 ? 0
                                 : site.allocations_per_call - match->allocations_per_call;
      site.bytes_change_per_call =
          near(site.bytes_per_call, match->bytes_per_call) ? 0 : site.bytes_per_call - match->bytes_per_call;
      old.erase(match);
    }
  }
  for (CountSite& site : sites) {
    site.change_per_call = site.change_per_call.value_or(site.allocations_per_call);
    site.bytes_change_per_call = site.bytes_change_per_call.value_or(site.bytes_per_call);
  }
}

}  // namespace

std::vector<CountSite> rank_count_sites(const std::vector<CountSite>& now,
                                        const std::optional<std::vector<CountSite>>& before) {
  SiteGroups old = by_functions(before.value_or(std::vector<CountSite>()));
  std::vector<CountSite> sites;
  for (auto& [functions, group] : by_functions(now)) {
    if (before) set_changes(group, old[functions]);
    std::ranges::move(group, std::back_inserter(sites));
  }
  std::ranges::stable_sort(sites, std::greater(), [](const CountSite& each) {
    return std::tuple(std::max(each.change_per_call.value_or(0), 0.0),
                      std::max(each.bytes_change_per_call.value_or(0), 0.0), each.allocations_per_call,
                      each.bytes_per_call);
  });
  sites.resize(std::min(sites.size(), most_count_sites));
  return sites;
}

}  // namespace heapsoak::gate
