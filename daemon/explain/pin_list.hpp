#pragma once

#include "explain/page_account.hpp"
#include "record/explanation.hpp"

namespace heapsoak::explain {

// Less waste than this has nobody to blame.
inline constexpr std::int64_t least_blamed_waste = 4 * mib;

struct HeapMoment {
  double seconds = 0;
  PageAccount pages;
};

// Fills in the waste, the pins and the holes. Gives the stacks of each pin, the heaviest first.
std::vector<std::vector<Fingerprint>> list_pins(const PageAccount& pages, const SiteBook& book,
                                                Explanation& explanation);

// After the pins, which get the first colours.
void draw_pictures(const std::vector<HeapMoment>& moments, const SiteBook& book, Explanation& explanation);

}  // namespace heapsoak::explain
