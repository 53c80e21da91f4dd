#pragma once

#include "base/descendants.hpp"
#include "explain/fates.hpp"
#include "explain/leak_list.hpp"
#include "explain/look_times.hpp"
#include "explain/pin_list.hpp"

namespace heapsoak::explain {

// Follows a run that has the census library, over all of its processes.
class CensusTaker {
 public:
  CensusTaker(SiteBook::Subject subject, Duration expected) : book_(std::move(subject)), times_(expected) {}

  // `first` is a process with the library, or one from which they descend.
  void look(pid_t first);
  // It holds each process still for a scan, and then has the allocator purged.
  void last_look(pid_t first);

  struct Result {
    std::vector<ScoredLeak> leaks;
    std::vector<std::vector<Fingerprint>> stacks_of_pins;
  };
  // Fills in all but the leaks, which may yet be ranked among those of a script.
  Result conclude(Explanation& explanation, bool is_known_to_grow);

 private:
  struct Process {
    pid_t inner_id = 0;
    std::uintptr_t root = 0;
    Duration first_seen{};
    Duration next_search{};
    bool is_done = false;
  };

  std::vector<pid_t> find_processes(pid_t first);
  // A fork's child leaves what it has inherited to its parent, as long as that lives.
  std::uint32_t first_own_tick(const HeapSnapshot& snapshot) const;
  void take_moment(const std::vector<pid_t>& processes, std::int64_t age_ms, bool is_pictured);
  void scan(pid_t pid);
  void purge();
  void forgive_level_sites();
  std::vector<ScoredLeak> leaks(bool is_known_to_grow) const;

  SiteBook book_;
  LookTimes times_;
  pid_t ancestor_ = 0;
  std::optional<Descendants> descendants_;
  std::map<pid_t, Process> processes_;
  GrowthRanking ranking_;
  std::vector<HeapMoment> moments_;
  pid_t pictured_ = 0;  // the largest process
  Fates fates_;
  std::int64_t scanned_blocks_ = 0;
  std::int64_t table_bytes_ = 0;
  bool has_seen_any_ = false;
  bool has_scanned_ = false;
  bool has_failed_to_scan_ = false;
  bool is_incomplete_ = false;
  bool went_on_running_ = false;
  Figure purged_bytes_;
};

}  // namespace heapsoak::explain
