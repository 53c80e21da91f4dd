#pragma once

#include <algorithm>

#include "experiments/isolate/laboratory.hpp"

namespace heapsoak::isolate {

// The load with only those steps.
inline Script script_of(const Material& material, const Material::Scope& scope, const Steps& steps) {
  const std::set<std::size_t> chosen(steps.begin(), steps.end());
  Script script{.scenes = {Scene()}, .overlaps = true, .keeps_pauses = scope.keeps_pauses};
  for (const std::size_t item : scope.items) {
    if (chosen.contains(material.items[item].step)) script.scenes.front().push_back({item});
  }
  return script;
}

template <typename Element>
std::vector<Element> joined(std::vector<Element> first, const std::vector<Element>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

template <typename Element>
std::pair<std::vector<Element>, std::vector<Element>> halves_of(const std::vector<Element>& all) {
  const auto middle = all.begin() + std::ssize(all) / 2;
  return {{all.begin(), middle}, {middle, all.end()}};
}

// Takes out ever smaller stretches, as long as `suffices` accepts what is left.
template <typename Element>
std::vector<Element> fewest_of(std::vector<Element> kept, const auto& suffices) {
  if (kept.empty() || suffices(std::vector<Element>())) return {};
  for (std::ptrdiff_t stretch = std::ssize(kept); stretch > 1;) {
    stretch = (stretch + 1) / 2;
    for (std::ptrdiff_t end = std::ssize(kept); end > 0 && stretch < std::ssize(kept); end -= stretch) {
      std::vector<Element> fewer = kept;
      fewer.erase(fewer.begin() + std::max<std::ptrdiff_t>(0, end - stretch), fewer.begin() + end);
      if (suffices(fewer)) kept = std::move(fewer);
    }
  }
  return kept;
}

}  // namespace heapsoak::isolate
