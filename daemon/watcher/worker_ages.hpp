#pragma once

#include <deque>

#include "sites/site_tracker.hpp"

namespace heapsoak {

// Follows the live bytes of workers by their own age. A leak in workers that are replaced leaves the sum
// level.
class WorkerAges {
 public:
  explicit WorkerAges(SiteTracker stacks) : stacks_(std::move(stacks)) {}

  void look(pid_t pid, const std::string& name, Duration age, const probe::Region& region);
  // `region` is null if it has lost that, in an exec.
  void note_end(pid_t pid, const probe::Region* region);

  // Of the program with the most lives that have leaked. Nothing if none has.
  std::optional<Recycling> recycling();

 private:
  struct Moment {
    Duration age{};
    std::int64_t live_bytes = 0;
    std::map<std::uint64_t, std::int64_t> by_stack;
  };
  struct Life {
    std::string name;
    Duration age{};
    std::deque<Moment> moments;  // at most two, the earlier of which is from a quarter to half of its age
  };
  struct GrowingStack {
    CodeStack stack;
    Site site;
  };
  struct Program {
    Recycling recycling;
    std::map<std::uint64_t, GrowingStack> stacks;
    std::int64_t lives_when_named = 0;
  };

  void add_stacks(const Moment& earlier, const probe::Region& region, Program& program);
  static void name_sites(Program& program);

  SiteTracker stacks_;
  std::map<pid_t, Life> lives_;
  std::map<std::string, Program> programs_;
};

}  // namespace heapsoak
