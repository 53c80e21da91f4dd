#pragma once

#include "probe/region.hpp"
#include "record/finding.hpp"
#include "record/heap_profile.hpp"
#include "sites/code_stack.hpp"
#include "sites/growth_ranking.hpp"
#include "sites/known_site_tally.hpp"

namespace heapsoak {

// The first, and each that has ever had a stack.
std::vector<std::size_t> used_stack_slots(const probe::Region& region);

// Follows the sampled stacks of some processes, and names those whose live bytes grow.
class SiteTracker {
 public:
  static constexpr std::size_t most_sites = 20;

  // Frames in `subject` go by this name, though a program may be a link and a module is loaded from a copy.
  // `held_copy` has the subject's bytes for longer than a process that reloads it does.
  explicit SiteTracker(fs::path subject, fs::path held_copy = {})
      : subject_(std::move(subject)), held_copy_(std::move(held_copy)) {}

  // The processes are in a container, whose root this opens.
  void look_for_files_in(fs::path root) { root_ = std::move(root); }
  void follow_known_sites(std::vector<std::string> entries) { known_ = KnownSiteTally(std::move(entries)); }
  const KnownSiteTally& known_sites() const { return known_; }
  // It names every stack that it has not met before.
  void look_at_known_sites(std::int64_t age, std::span<const probe::Region* const> regions,
                           std::span<const std::string> programs);

  bool wants_look(std::int64_t age) const { return rankings_.front().wants_snapshot(age); }
  // `programs` names that of each region, if there are several.
  void look(std::int64_t age, std::span<const probe::Region* const> regions,
            std::span<const std::string> programs = {});

  // Of each kind, the likeliest leak first. The first call may have to read much debug information.
  std::vector<Site> sites();

  // Notes what is live now, which is quick, for `profile` to name.
  void note_live_heap(std::span<const probe::Region* const> regions);
  HeapProfile profile() const;

  // Every stack of a process that tallies, by its key, with its totals so far in place of figures per call.
  std::map<std::uint64_t, CountSite> tally(const probe::Region& region);

  CodeStack read_stack(const probe::Region& region, const probe::Frames& frames);

 private:
  using Stack = CodeStack;

  struct LiveStack {
    Stack stack;
    std::int64_t bytes = 0;
    double blocks = 0;
  };

  std::vector<Site> sites_of(SiteKind kind);
  std::shared_ptr<CodeNames> names_for(const probe::CodeFile& file);

  fs::path subject_;
  fs::path held_copy_;
  fs::path root_;
  KnownSiteTally known_;
  std::array<GrowthRanking, site_kind_names.size()> rankings_;
  std::map<std::uint64_t, Stack> stacks_;
  std::map<std::uint64_t, std::string> owners_;  // of the stacks that one program alone has had
  std::map<std::uint64_t, LiveStack> live_heap_;
  std::map<std::uint64_t, std::shared_ptr<CodeNames>> files_;
};

}  // namespace heapsoak
