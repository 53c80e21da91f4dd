#include "runtimes/shared/holders.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"

namespace heapsoak::runtimes {
namespace {

// Fewer may be requests that are under way.
constexpr std::int64_t fewest_gained_objects = 8;
constexpr double least_share_of_parent = 0.2;

struct Gain {
  double bytes_per_second = 0;
  std::int64_t objects = 0;
};
using Gains = std::map<HolderPath, Gain>;

// Follows the growth for as long as it stays in the same objects. What has gained objects is the holder.
void add_holders(const Gains& gains, Gains::const_iterator own, std::map<std::string, double>& holders) {
  const auto& [path, gain] = *own;
  double rest = gain.bytes_per_second;
  for (auto child = std::next(own); child != gains.end() && child->first.size() > path.size() &&
                                    std::equal(path.begin(), path.end(), child->first.begin());
       ++child) {
    if (child->first.size() > path.size() + 1 || child->second.objects >= fewest_gained_objects ||
        child->second.bytes_per_second < least_share_of_parent * gain.bytes_per_second)
      continue;
    rest -= child->second.bytes_per_second;
    add_holders(gains, child, holders);
  }
  if (rest >= least_share_of_parent * gain.bytes_per_second) holders[join(path, "")] += rest;
}

}  // namespace

std::map<HolderPath, HeapWalk::Reach> parse_paths(std::string_view lines) {
  std::map<HolderPath, HeapWalk::Reach> paths;
  for (const std::string& line : split(lines, '\n')) {
    const std::vector<std::string> fields = split(printable(line), '\t');
    if (fields.size() <= 2) continue;
    HeapWalk::Reach& reach = paths[{fields.begin() + 2, fields.end()}];
    reach.bytes += std::atoll(fields[0].c_str());
    reach.objects += std::atoll(fields[1].c_str());
  }
  return paths;
}

std::vector<Holder> growing_holders(const std::vector<std::vector<HeapWalk>>& heaps) {
  Gains gains;
  for (const std::vector<HeapWalk>& walks : heaps) {
    if (walks.size() < 2) continue;
    const HeapWalk& before = walks[walks.size() - std::min<std::size_t>(walks.size(), 3)];
    const HeapWalk& now = walks.back();
    for (const auto& [path, reach] : now.paths) {
      const HeapWalk::Reach earlier = before.paths.contains(path) ? before.paths.at(path) : HeapWalk::Reach{};
      gains[path].bytes_per_second +=
          static_cast<double>(reach.bytes - earlier.bytes) / (now.seconds - before.seconds);
      gains[path].objects += reach.objects - earlier.objects;
    }
  }
  std::map<std::string, double> rates;
  for (auto root = gains.begin(); root != gains.end(); ++root) {
    if (root->first.size() == 1 && root->second.bytes_per_second > 0) add_holders(gains, root, rates);
  }
  std::vector<Holder> holders;
  holders.reserve(rates.size());
  for (const auto& [path, rate] : rates) holders.push_back({path, rate});
  std::ranges::stable_sort(holders, std::greater(), &Holder::bytes_per_second);
  return holders;
}

}  // namespace heapsoak::runtimes
