#pragma once

#include <deque>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "base/files.hpp"
#include "probe/crashed_children.hpp"
#include "record/program_state.hpp"
#include "watcher/worker_ends.hpp"

namespace heapsoak {

// A handle that stays with that process, whoever gets its id.
Descriptor open_process(pid_t pid);
// Known from Linux 6.15 on, once it has been waited for.
std::optional<int> wait_status_of(const Descriptor& process);

// The processes of a program that crash or fail while it goes on. Whoever reaps one tells: its parent's
// probe, or the keeper. From Linux 6.15 the kernel tells too, which covers a parent that has no probe or
// ignores its children.
class WorkerCrashes {
 public:
  void follow(pid_t pid);
  // `all` are those of its program, oldest first.
  void see_alive(std::span<const ProcessStat> all, pid_t first,
                 const std::function<std::string(const ProcessStat&)>& name_of);
  // Of one that has gone, before `note_gone`.
  bool may_have_died_of(pid_t pid, int signal) const;
  // Asks the kernel about one that has gone.
  void note_gone(pid_t pid);
  void note(const probe::CrashedChild& child);
  void note(const probe::FailedChild& child) { ends_.note_status(child.pid, child.wait_status); }
  void note_zombies(std::span<const ProcessStat> zombies);

  // Those since the last call get this time.
  void tend(std::int64_t age_ms);
  void describe(ProgramState& state) const;
  std::int64_t noted() const { return tally_.count + undated_; }
  std::vector<pid_t> latest() const { return {counted_.begin(), counted_.end()}; }

 private:
  std::map<pid_t, Descriptor> living_;
  std::map<pid_t, Descriptor> unreaped_;
  std::deque<pid_t> counted_;  // the latest, since each is told of more than once
  std::int64_t undated_ = 0;
  CrashTally tally_;
  WorkerEnds ends_;
};

}  // namespace heapsoak
