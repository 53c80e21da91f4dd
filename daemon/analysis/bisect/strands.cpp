#include "analysis/bisect/strands.hpp"

#include <algorithm>
#include <map>

namespace heapsoak::bisect {
namespace {

constexpr double share_that_sites_must_show = 0.4;
// Growth that has only moved keeps its size to within this factor.
constexpr double most_change_of_a_move = 1.5;

bool lists(const Reading& reading, const SiteKey& key) {
  return reading.sites && std::ranges::count(*reading.sites, key, &SiteShare::key) > 0;
}

// One function has a new name, has been put in or taken out, or has other callers.
bool are_alike(const SiteKey& one, const SiteKey& other) {
  if (one.empty() || other.empty()) return false;
  if (one.front() == other.front()) return true;
  const auto agree_from = [&](std::size_t first, std::size_t second) {
    const auto ends = std::mismatch(one.begin() + static_cast<std::ptrdiff_t>(first), one.end(),
                                    other.begin() + static_cast<std::ptrdiff_t>(second), other.end());
    return ends.first == one.end() || ends.second == other.end();
  };
  return agree_from(1, 1) || agree_from(0, 1) || agree_from(1, 0);
}

double value_at(const Reading& reading, const std::vector<SiteKey>& keys) {
  return level_at(reading, keys).value_or(Level{}).value;
}

// Without sites of its own, the good end's whole rise could be at any.
Strand strand_at(const std::vector<SiteKey>& keys, const Reading& good, const Reading& bad) {
  const bool is_told = keys.empty() || good.sites || (good.total && good.total->low > 0);
  return {.keys = keys, .at_good = is_told ? value_at(good, keys) : 0, .at_bad = value_at(bad, keys)};
}

std::vector<Strand> strands_by_function(const Reading& good, const Reading& bad) {
  std::map<std::string, std::vector<const SiteShare*>> functions;
  for (const SiteShare& site : *bad.sites) {
    const Strand own = strand_at({site.key}, good, bad);
    if (!site.key.empty() && own.at_good < own.at_bad / most_change_of_a_move &&
        earlier_keys(good, bad, own.keys).empty())
      functions[site.key.front()].push_back(&site);
  }
  std::vector<Strand> strands;
  for (const auto& [function, sites] : functions) {
    std::vector<SiteKey> keys;
    for (const SiteShare* site : sites) keys.push_back(site->key);
    strands.push_back(strand_at(keys, good, bad));
    strands.back().frames = sites.front()->frames;
  }
  std::ranges::stable_sort(strands, std::greater(), &Strand::rise);
  return strands;
}

}  // namespace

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

std::vector<SiteKey> earlier_keys(const Reading& before, const Reading& after,
                                  const std::vector<SiteKey>& keys) {
  std::vector<SiteKey> gone;
  for (const SiteShare& site : before.sites.value_or(std::vector<SiteShare>())) {
    const auto is_like_it = [&](const SiteKey& key) { return lists(after, key) && are_alike(key, site.key); };
    if (!lists(after, site.key) && std::ranges::count(keys, site.key) == 0 &&
        std::ranges::any_of(keys, is_like_it))
      gone.push_back(site.key);
  }
  if (gone.empty()) return gone;
  const double lost = value_at(before, gone);
  const double gained = value_at(after, keys) - value_at(before, keys);
  if (std::max(lost, gained) > most_change_of_a_move * std::min(lost, gained)) gone.clear();
  return gone;
}

NewStrands strands_between(const Reading& good, const Reading& bad) {
  if (!good.total || !bad.total) return {.is_in_doubt = true};
  std::vector<Strand> all;
  if (has_telling_sites(bad)) {
    all = strands_by_function(good, bad);
  } else if (const Strand whole = strand_at({}, good, bad);
             whole.at_good < whole.at_bad / most_change_of_a_move) {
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
