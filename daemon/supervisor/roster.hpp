#pragma once

#include "supervisor/free_runner.hpp"
#include "supervisor/rounds.hpp"

namespace heapsoak {

// A soak's crews, and the runners that give them their turns.
class Roster {
 public:
  explicit Roster(SoakContext& context) : context_(context), rounds_(context) {}

  // For the records of this workload that have the crew's number.
  Crew& add(std::shared_ptr<const Source> source, std::int64_t number);

  // These are for a daemon, whose crews come and go.
  void start(Crew& crew);
  // Ends a member's process. After `at_rest`, nothing refers to it.
  void stop(Member& member, const Callback& at_rest);
  // Takes away a member that is at rest. A crew goes with its last member.
  void remove(Crew& crew, Member& member);
  // Gives the rounds the jobs that free cells leave.
  void share_cores();

  std::list<Crew>& crews() { return crews_; }
  Rounds& rounds() { return rounds_; }
  Runner& runner_of(const Member& free_member) { return free_runners_.at(&free_member); }
  std::vector<Runner*> runners();
  // Of each free cell that is not paced.
  std::vector<unsigned> flat_out_threads();

 private:
  SoakContext& context_;
  std::list<Crew> crews_;
  std::map<const Member*, FreeRunner> free_runners_;
  Rounds rounds_;
};

}  // namespace heapsoak
