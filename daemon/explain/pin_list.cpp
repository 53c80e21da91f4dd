#include "explain/pin_list.hpp"

namespace heapsoak::explain {
namespace {

constexpr std::size_t most_named_stacks = 200;
constexpr std::size_t most_pins = 5;
constexpr std::size_t most_holes = 3;
constexpr std::size_t most_colours = 6;

struct NamedSite {
  std::vector<std::string> frames;
  std::vector<Fingerprint> stacks;
  std::int64_t weight = 0;
};

// The heaviest first. A container's several ways to grow give one site several stacks.
std::vector<NamedSite> heaviest_sites(const std::map<Fingerprint, std::int64_t>& weights,
                                      const SiteBook& book) {
  std::vector<std::pair<Fingerprint, std::int64_t>> ranked(weights.begin(), weights.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.second; });
  ranked.resize(std::min(ranked.size(), most_named_stacks));
  std::vector<NamedSite> sites;
  for (const auto& [stack, weight] : ranked) {
    if (weight == 0) break;
    std::vector<std::string> frames = book.frames_of(stack);
    auto site = std::ranges::find(sites, frames, &NamedSite::frames);
    if (site == sites.end()) site = sites.insert(site, {std::move(frames)});
    site->stacks.push_back(stack);
    site->weight += weight;
  }
  std::ranges::stable_sort(sites, std::greater(), &NamedSite::weight);
  return sites;
}

std::vector<NamedSite> sites_to_blame(const PageAccount& pages, std::int64_t PageAccount::SiteShare::*share,
                                      std::size_t most, const SiteBook& book) {
  std::map<Fingerprint, std::int64_t> weights;
  for (const auto& [stack, shares] : pages.sites) weights[stack] = shares.*share;
  std::vector<NamedSite> sites = heaviest_sites(weights, book);
  std::erase_if(sites, [&](const NamedSite& site) {
    return site.weight < std::max<std::int64_t>(mib, pages.waste_bytes / 20);
  });
  sites.resize(std::min(sites.size(), most));
  return sites;
}

char fullness_digit(double fullness) {
  return static_cast<char>('0' + (fullness == 0    ? 0
                                  : fullness < 0.1 ? 1
                                  : fullness < 0.4 ? 2
                                  : fullness < 0.7 ? 3
                                                   : HeapPicture::fullest));
}

}  // namespace

std::vector<std::vector<Fingerprint>> list_pins(const PageAccount& pages, const SiteBook& book,
                                                Explanation& explanation) {
  explanation.waste_bytes = pages.waste_bytes;
  std::vector<std::vector<Fingerprint>> stacks;
  if (pages.waste_bytes < std::max(least_blamed_waste, pages.resident_bytes / 5)) return stacks;
  for (const NamedSite& site :
       sites_to_blame(pages, &PageAccount::SiteShare::pinned_bytes, most_pins, book)) {
    Pin& pin = explanation.pins.emplace_back(Pin{.frames = site.frames, .pinned_bytes = site.weight});
    for (const Fingerprint stack : site.stacks) {
      const PageAccount::SiteShare& share = pages.sites.at(stack);
      pin.live_bytes += share.live_bytes;
      pin.mean_age_seconds += share.summed_age_seconds;
      pin.live_blocks += share.blocks;
    }
    pin.mean_age_seconds /= static_cast<double>(pin.live_blocks);
    stacks.push_back(site.stacks);
  }
  for (const NamedSite& site : sites_to_blame(pages, &PageAccount::SiteShare::hole_bytes, most_holes, book))
    explanation.holes.push_back({site.frames, site.weight});
  return stacks;
}

void draw_pictures(const std::vector<HeapMoment>& moments, const SiteBook& book, Explanation& explanation) {
  std::map<Fingerprint, std::int64_t> squares;
  for (const HeapMoment& moment : moments) {
    for (const PageAccount::Square& square : moment.pages.squares)
      squares[square.holder] += square.fullness > 0 ? moment.pages.bytes_of_square : 0;
  }
  std::vector<NamedSite> sites = heaviest_sites(squares, book);
  std::ranges::stable_partition(sites, [&](const NamedSite& site) {
    return std::ranges::find(explanation.pins, site.frames, &Pin::frames) != explanation.pins.end();
  });
  sites.resize(std::min(sites.size(), most_colours));
  std::map<Fingerprint, char> digits;
  for (const NamedSite& site : sites) {
    for (const Fingerprint stack : site.stacks)
      digits[stack] = static_cast<char>('0' + explanation.pictured_sites.size());
    explanation.pictured_sites.push_back(site.frames);
  }
  for (const HeapMoment& moment : moments) {
    HeapPicture& picture = explanation.pictures.emplace_back(
        HeapPicture{moment.seconds, moment.pages.bytes_of_square, moment.pages.resident_bytes});
    for (const PageAccount::Square& square : moment.pages.squares) {
      picture.sites += square.fullness == 0             ? HeapPicture::no_site
                       : digits.contains(square.holder) ? digits.at(square.holder)
                                                        : HeapPicture::other_site;
      picture.fullness += fullness_digit(square.fullness);
    }
  }
}

}  // namespace heapsoak::explain
