#pragma once

#include "record/program_state.hpp"
#include "runtimes/heap_gauge.hpp"
#include "sites/known_site_tally.hpp"

namespace heapsoak::runtimes {

// Says which of a runtime's own stacks grow.
class RuntimeSites {
 public:
  void follow_known_sites(std::vector<std::string> entries) { known_ = KnownSiteTally(std::move(entries)); }
  const KnownSiteTally& known_sites() const { return known_; }

  bool wants_look(std::int64_t age_ms) const { return age_ms > last_age_ms_ + last_age_ms_ / 32; }
  void add(std::int64_t age_ms, RuntimeStacks stacks);

  // Of each kind, the likeliest leak first.
  std::vector<Site> sites() const;
  const GrowthRanking& ranking_of(SiteKind kind) { return rankings_[kind]; }
  const std::vector<std::string>& frames_of(std::uint64_t key) const { return frames_.at(key); }

 private:
  std::map<SiteKind, GrowthRanking> rankings_;
  std::map<std::uint64_t, std::vector<std::string>> frames_;
  KnownSiteTally known_;
  std::int64_t last_age_ms_ = -1;
};

}  // namespace heapsoak::runtimes
