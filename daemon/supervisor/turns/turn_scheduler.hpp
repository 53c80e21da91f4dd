#pragma once

#include "supervisor/turns/free_runner.hpp"
#include "supervisor/turns/rounds.hpp"

namespace heapsoak {

// A soak's groups, and the runners that give them their turns.
class TurnScheduler {
 public:
  explicit TurnScheduler(SoakContext& context) : context_(context), rounds_(context) {}

  // For the records of this workload that have the group's number.
  CellGroup& add(std::shared_ptr<const PreparedWorkload> prepared, std::int64_t number);

  // These are for groups that come and go: a daemon's, and those that are only watched.
  void start(CellGroup& group);
  // Ends a member's process. After `at_rest`, nothing refers to it.
  void stop(CellProcess& member, const Callback& at_rest);
  // Takes away a member that is at rest. A group goes with its last member.
  void remove(CellGroup& group, CellProcess& member);
  // Gives the rounds the jobs that free cells leave.
  void share_cores();

  std::list<CellGroup>& groups() { return groups_; }
  Rounds& rounds() { return rounds_; }
  Runner& runner_of(const CellProcess& free_member) { return free_runners_.at(&free_member); }
  std::vector<Runner*> runners();
  // Of each free cell that is not paced.
  std::vector<unsigned> flat_out_threads();

 private:
  SoakContext& context_;
  std::list<CellGroup> groups_;
  std::map<const CellProcess*, FreeRunner> free_runners_;
  Rounds rounds_;
};

}  // namespace heapsoak
