#pragma once

#include <functional>
#include <map>

#include "base/descendants.hpp"
#include "record/watch_order.hpp"
#include "watcher/worker_crashes.hpp"

namespace heapsoak {

// One life of the processes that a plan selects, with their descendants. It ends with the oldest of them.
// Each is known by its id and its start, so a later process with the same id is never taken for it.
class ProcessFamily {
 public:
  explicit ProcessFamily(ProcessPlan plan);

  // Readable once the oldest has died.
  int descriptor() const { return oldest_handle_.get(); }
  // Finds out which processes there are now.
  void update(std::int64_t age_ms);
  // After that, so that their ends are told by their programs' names.
  void follow_workers(const std::function<std::string(const ProcessStat&)>& name_of);
  // Oldest first, as of the last update.
  const std::vector<ProcessStat>& members() const { return members_; }
  const std::vector<ProcessStat>& zombies() const { return descendants_.zombies(); }
  // Nothing while the oldest lives.
  std::optional<ProcessEnd> end();
  void describe(ProgramState& state) const;

 private:
  void admit(const ProcessStat& process);
  bool claims_kill(bool has_victim);
  std::optional<int> exit_status() const;

  ProcessPlan plan_;
  std::vector<ProcessStat> members_;
  std::optional<ProcessStat> oldest_;
  Duration earlier_age_{};  // of the oldest, when it was found
  Descriptor oldest_handle_;
  Descendants descendants_{std::set<pid_t>()};
  WorkerCrashes crashes_;
  Duration next_search_{};
  std::int64_t processes_seen_ = 0;
  std::int64_t kills_on_host_ = 0;
  Duration unclaimed_until_{};
  std::int64_t memory_kills_ = 0;
  std::int64_t last_memory_kill_ms_ = 0;
  bool has_exited_cleanly_ = false;
  bool may_read_oldest_ = false;
};

// Nothing if that process has gone, whoever has its id now.
std::optional<ProcessStat> read_again(const ProcessStat& process);

}  // namespace heapsoak
