#pragma once

#include <map>

#include "record/known_sites.hpp"
#include "sites/growth_ranking.hpp"

namespace heapsoak {

// Follows what the known sites hold, and what all others do.
class KnownSiteTally {
 public:
  using Naming = std::function<std::vector<std::string>()>;

  explicit KnownSiteTally(std::vector<std::string> entries = {}) : entries_(std::move(entries)) {}

  const std::vector<std::string>& entries() const { return entries_; }
  bool wants_look(std::int64_t age) const;

  // A look is these three in turn. A stack is named only when it is first met.
  void begin_look(std::int64_t age);
  void add(std::uint64_t key, Part part, const std::string& process, const StackLevel& level,
           const Naming& frames);
  void end_look(std::int64_t weight_of_heap_sample);

  void add_to(KnownGrowth& growth) const;

 private:
  // Empty if it is not of a known site.
  const std::string& matching_frame(std::uint64_t key, const Naming& frames);

  std::vector<std::string> entries_;
  std::map<std::uint64_t, std::string> matching_frames_;
  std::set<std::string> matched_entries_;
  std::map<std::pair<Part, std::string>, KnownCourse> courses_;
  std::int64_t age_ = -1;
};

}  // namespace heapsoak
