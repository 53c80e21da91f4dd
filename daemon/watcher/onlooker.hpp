#pragma once

#include "inspect/jemalloc/extent_reader.hpp"
#include "watcher/allowance.hpp"
#include "watcher/cgroup_files.hpp"
#include "watcher/deadlock_watch.hpp"
#include "watcher/detached_segments.hpp"
#include "watcher/pile_tracker.hpp"
#include "watcher/process_memory.hpp"
#include "watcher/program_groups.hpp"
#include "watcher/subject.hpp"
#include "watcher/unread_heaps.hpp"
#include "watcher/watched_family.hpp"

namespace heapsoak {

// A process that heapsoak did not start. All that is done to it is to read its files in /proc.
class Onlooker : public Subject {
 public:
  explicit Onlooker(const ProcessPlan& plan);

  void follow_known_sites(std::vector<std::string> entries) {
    runtimes_.follow_known_sites(std::move(entries));
  }

  std::vector<int> descriptors() const override { return {family_->descriptor()}; }
  Duration patience() const override { return std::chrono::milliseconds(500); }
  void tend() override;
  bool stop() override { return true; }

  bool is_ready() const override { return true; }
  const std::optional<ProcessEnd>& end() const override { return end_; }
  std::int64_t age_ms() const override;

  std::optional<Sample> sample(Depth depth) override;
  std::vector<protocol::GroupSample> group_samples(const Sample& whole) override;
  protocol::TurnDone reading() override;
  WatchNews news(bool is_last) override;

 protected:
  const std::vector<ProcessStat>& members() const { return family_->members(); }
  // The watch ends, and the processes go on.
  void end_with(ProcessEnd end);

 private:
  struct Member {
    glibc::HeapReader reader;
    jemalloc::ExtentReader extent_reader;
    std::string allocator;
    fs::path program;
    Duration met_at = monotonic_now();
    Duration named_at{};
    Figure live_bytes;  // these two at the last look
    std::int64_t anonymous_bytes = 0;
    bool has_been_read = false;
  };

  // Of one process in one look.
  struct HeapFigures {
    Figure in_use;
    Figure active;
    std::optional<UnreadHeap> unread;
  };

  struct Look {
    Census census;
    bool tallies = false;
    Duration time_for_heaps{};  // what is left of it
    Duration cpu_of_tally{};
  };

  std::variant<AddressRanges, UnreadCause> read_heap(Member& member, pid_t thread,
                                                     std::span<const MemoryArea> areas, Look& look,
                                                     HeapFigures& figures);
  std::optional<AddressRanges> find_heap(pid_t pid, pid_t thread, std::span<const MemoryArea> areas,
                                         Look& look, HeapFigures& figures);
  std::optional<Sample> measure(Look& look);
  std::optional<Sample> glance();
  void update_family();
  void stamp(Sample& sample, std::int64_t age) const;
  void note_largest(pid_t pid, const ProcessMemory& memory, const HeapFigures& heap);

  std::unique_ptr<WatchedFamily> family_;
  bool is_one_of_many_;  // then its caller says when there is time for a look
  CgroupFiles files_{family_->members()};
  Duration began_ = monotonic_now();
  std::optional<ProcessEnd> end_;
  std::int64_t age_at_end_ = 0;
  std::map<pid_t, Member> members_;
  Allowance for_looks_;
  Allowance for_glances_;
  Allowance for_tallies_;
  std::int64_t next_tally_ms_;
  Sample last_;
  std::optional<Sample> last_glance_;  // since then
  ProgramState program_;
  HoldingsTracker holdings_;
  PileTracker piles_;
  RuntimeHeaps runtimes_{false};
  DetachedSegments segments_;
  ProgramGroups groups_;
  DeadlockWatch deadlocks_;
  std::map<pid_t, ProcessStat> faults_;  // at the last look
  bool has_read_heap_ = false;
  std::string last_unread_because_;
};

}  // namespace heapsoak
