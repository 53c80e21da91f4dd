#pragma once

#include "watcher/watched_family.hpp"

namespace heapsoak {

// One life of a host's service: the processes in its cgroup, until the oldest of them ends. What it starts in
// another cgroup, as sshd does a login and an engine a container, is no part of it.
class ServiceFamily : public WatchedFamily {
 public:
  explicit ServiceFamily(ProcessPlan plan);

  int descriptor() const override { return oldest_handle_.get(); }
  void update(std::int64_t age_ms, const NameOf& name_of) override;
  const std::vector<ProcessStat>& members() const override { return members_; }
  const std::vector<ProcessStat>& zombies() const override { return zombies_; }
  std::optional<ProcessEnd> end() override;
  void describe(ProgramState& state) const override;

 private:
  bool was_killed_for_memory(bool has_victim);

  ProcessPlan plan_;
  std::vector<ProcessStat> members_;
  std::vector<ProcessStat> zombies_;
  std::optional<ProcessStat> oldest_;
  Descriptor oldest_handle_;
  bool may_read_oldest_ = false;
  bool has_oldest_left_ = false;
  Descriptor kill_count_;  // it stays with this cgroup, should another get the name
  bool counts_only_its_kills_ = false;
  std::int64_t kills_ = 0;
  WorkerCrashes crashes_;
  ProgramState state_;  // what `describe` adds
};

}  // namespace heapsoak
