#pragma once

#include <map>
#include <string>
#include <vector>

namespace heapsoak::bisect {

// The commits from a good end to a bad one, each with a place that is after those of its parents. Before the
// good end come those of its ancestors from which merged branches have forked.
class Lineage {
 public:
  using Set = std::vector<bool>;  // by place

  // Each of `commits` is an id and then its parents', in such an order. The last is the bad end.
  Lineage(const std::string& good, const std::vector<std::vector<std::string>>& commits);

  std::size_t size() const { return ids_.size(); }
  std::size_t good() const { return good_; }
  std::size_t bad() const { return size() - 1; }
  const std::string& id(std::size_t place) const { return ids_[place]; }
  std::size_t place_of(const std::string& id) const { return places_.at(id); }
  const std::vector<std::size_t>& parents(std::size_t place) const { return parents_[place]; }
  // The first that has the good end's work, or else the first. The good end stands in for one not known.
  std::size_t main_parent(std::size_t place) const;

  // The newest first.
  std::vector<std::string> ids_after_good() const {
    return {ids_.rbegin(), ids_.rend() - static_cast<std::ptrdiff_t>(good_ + 1)};
  }

  Set only(std::size_t place) const;
  Set with_ancestors(Set set) const;
  Set with_descendants(Set set) const;

 private:
  void add(const std::string& id);

  std::vector<std::string> ids_;
  std::map<std::string, std::size_t> places_;
  std::vector<std::vector<std::size_t>> parents_;
  std::size_t good_ = 0;
  Set after_good_;
};

}  // namespace heapsoak::bisect
