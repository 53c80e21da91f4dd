#include "analysis/bisect/strands.hpp"

#include <algorithm>
#include <map>

namespace heapsoak::bisect {
namespace {

constexpr double share_that_sites_must_show = 0.4;
// Beyond this factor, two levels are of different faults.
constexpr double most_change_of_a_move = 2.5;
constexpr double least_rise_between_the_ends = 1.5;

// A key of full length has lost its last functions to those that were put in.
bool is_part_of(const SiteKey& fewer, const SiteKey& more) {
  std::size_t matched = 0;
  for (const std::string& function : more)
    matched += matched < fewer.size() && bare_name(fewer[matched]) == bare_name(function) ? 1 : 0;
  return matched == fewer.size() || (more.size() == functions_in_a_key && 2 * matched > functions_in_a_key);
}

double value_at(const Reading& reading, const std::vector<SiteKey>& keys) {
  return level_at(reading, keys).value_or(Level{}).value;
}

// An object has parts from many functions, so those with one holder stay together.
std::vector<Strand> strands_by_site(const Reading& good, const Reading& bad) {
  std::map<std::string, std::vector<const SiteShare*>> groups;
  for (const SiteShare& site : *bad.sites) {
    if (!site.key.empty() && !strand_at({site.key}, good, bad).is_dropped)
      groups[site.holder.empty() ? site.key.front() : site.holder].push_back(&site);
  }
  std::vector<Strand> strands;
  for (const auto& [name, sites] : groups) {
    std::vector<SiteKey> keys;
    for (const SiteShare* site : sites) keys.push_back(site->key);
    strands.push_back(strand_at(keys, good, bad));
  }
  std::ranges::stable_sort(strands, std::greater(), &Strand::rise);
  return strands;
}

}  // namespace

std::string bare_name(const std::string& function) {
  const std::string name = function.substr(0, function.find_first_of("(<", 1));
  const std::string last = name.substr(name.find_last_of(":.#") + 1);
  return last.empty() ? function : last;
}

std::optional<Level> level_at(const Reading& reading, const std::vector<SiteKey>& keys) {
  if (!reading.total || !reading.sites || keys.empty()) return reading.total;
  Level share;
  for (const SiteShare& site : *reading.sites) {
    if (std::ranges::count(keys, site.key) > 0)
      share = {share.value + site.share.value, share.low + site.share.low, share.high + site.share.high};
  }
  const Level& total = *reading.total;
  return Level{total.value * std::min(1.0, share.value), total.low * std::min(1.0, share.low),
               total.high * std::min(1.0, std::max(share.high, reading.unlisted_share))};
}

Answer answer_for(const std::optional<Level>& level, double at_good, double rise, double share) {
  constexpr double overlap = 0.05;
  constexpr double room_for_a_bound = 0.3;
  if (!level) return Answer::unknown;
  const auto at = [&](double part) { return at_good + part * rise; };
  if (level->value >= at(share) && level->low > at(share - overlap)) return Answer::bad;
  return level->value < at(share + overlap) && level->high < at(share + room_for_a_bound) ? Answer::good
                                                                                          : Answer::unknown;
}

bool has_telling_sites(const Reading& reading) {
  double shown = 0;
  for (const SiteShare& site : reading.sites.value_or(std::vector<SiteShare>()))
    shown += site.key.empty() ? 0 : site.share.low;
  return shown >= share_that_sites_must_show;
}

Exchange exchange_between(const Reading& before, const Reading& after, const std::vector<SiteKey>& keys,
                          const std::function<bool(const std::string&)>& is_gone) {
  std::vector<SiteKey> shrunk;
  for (const SiteShare& site : before.sites.value_or(std::vector<SiteShare>())) {
    if (!site.key.empty() && std::ranges::count(keys, site.key) == 0 &&
        2 * value_at(after, {site.key}) < value_at(before, {site.key}))
      shrunk.push_back(site.key);
  }
  const double gained = value_at(after, keys) - value_at(before, keys);
  const auto is_as_much = [&](const std::vector<SiteKey>& some) {
    const double lost = some.empty() ? 0 : value_at(before, some) - value_at(after, some);
    return lost > 0 && std::max(lost, gained) < most_change_of_a_move * std::min(lost, gained);
  };
  std::vector<SiteKey> moved;
  std::ranges::copy_if(shrunk, std::back_inserter(moved), [&](const SiteKey& old) {
    return std::ranges::any_of(
               keys, [&](const SiteKey& key) { return is_part_of(old, key) || is_part_of(key, old); }) ||
           std::ranges::any_of(old, is_gone);
  });
  if (is_as_much(moved)) return {moved, true};
  return is_as_much(shrunk) ? Exchange{shrunk} : Exchange{};
}

Strand strand_at(const std::vector<SiteKey>& keys, const Reading& good, const Reading& bad) {
  // A good end with no finding has no sites, and its noise is at none of them.
  const bool is_told = keys.empty() || good.sites || (good.total && good.total->low > 0);
  Strand strand{.keys = keys, .at_good = is_told ? value_at(good, keys) : 0, .at_bad = value_at(bad, keys)};
  strand.is_dropped = least_rise_between_the_ends * strand.at_good >= strand.at_bad;
  return strand;
}

NewStrands strands_between(const Reading& good, const Reading& bad) {
  if (!good.total || !bad.total) return {.is_in_doubt = true};
  std::vector<Strand> all;
  if (has_telling_sites(bad)) {
    all = strands_by_site(good, bad);
  } else if (const Strand whole = strand_at({}, good, bad); !whole.is_dropped) {
    all = {whole};
  }
  NewStrands found;
  double sum = 0;
  for (const Strand& strand : all) sum += strand.rise();
  for (const Strand& strand : all) {
    // What start-up has left in the samples is no fault, beside a leak that both ends have.
    if (strand.rise() <= 0 || (&strand != &all.front() && strand.rise() < least_share * sum) ||
        strand.at_bad < least_share / 3 * bad.total->value)
      break;
    const auto answer_at = [&](const Reading& end) {
      return answer_for(level_at(end, strand.keys), strand.at_good, strand.rise());
    };
    if (answer_at(good) == Answer::good && answer_at(bad) == Answer::bad) {
      found.strands.push_back(strand);
    } else if (found.strands.empty()) {
      found.is_in_doubt = true;
    }
  }
  return found;
}

}  // namespace heapsoak::bisect
