#include "analysis/bisect/lineage.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace heapsoak::bisect {

Lineage::Lineage(const std::string& good, const std::vector<std::vector<std::string>>& commits) {
  std::set<std::string> listed{good};
  for (const std::vector<std::string>& commit : commits) {
    for (const std::string& parent : std::span(commit).subspan(1)) {
      if (listed.insert(parent).second) add(parent);
    }
    listed.insert(commit.front());
  }
  good_ = size();
  add(good);
  for (std::size_t fork = 0; fork < good_; ++fork) parents_.back().push_back(fork);
  for (const std::vector<std::string>& commit : commits) {
    add(commit.front());
    for (const std::string& parent : std::span(commit).subspan(1))
      parents_.back().push_back(place_of(parent));
  }
  after_good_ = with_descendants(only(good_));
}

void Lineage::add(const std::string& id) {
  places_[id] = size();
  ids_.push_back(id);
  parents_.emplace_back();
}

std::size_t Lineage::main_parent(std::size_t place) const {
  const std::vector<std::size_t>& all = parents_[place];
  if (place <= good_ || all.empty()) return good_;
  const auto found = std::ranges::find_if(all, [&](std::size_t each) { return after_good_[each]; });
  return found != all.end() ? *found : all.front();
}

Lineage::Set Lineage::only(std::size_t place) const {
  Set set(size());
  set[place] = true;
  return set;
}

Lineage::Set Lineage::with_ancestors(Set set) const {
  for (std::size_t place = size(); place-- > 0;) {
    for (const std::size_t parent : parents_[place]) set[parent] = set[parent] || set[place];
  }
  return set;
}

Lineage::Set Lineage::with_descendants(Set set) const {
  for (std::size_t place = 0; place < size(); ++place) {
    for (const std::size_t parent : parents_[place]) set[place] = set[place] || set[parent];
  }
  return set;
}

}  // namespace heapsoak::bisect
