#pragma once

#include "watcher/deployment.hpp"
#include "watcher/supervisor_link.hpp"

namespace heapsoak {

// Takes the turns of a program that is run on DriveTerms.
class Driver {
 public:
  Driver(SupervisorLink& link, Deployment& deployment, DriveTerms terms)
      : link_(link), deployment_(deployment), terms_(terms) {}

  void take_turn(const protocol::Command& turn);

 private:
  void wait(Duration longest, const std::vector<int>& more = {});
  void send_news();
  // False if it has failed.
  bool run_load(const protocol::Command& turn);
  Sample read_at_rest();
  void wait_for_rest();
  // False if no heap's figure is current.
  bool collect();
  // Whether all that listens on the port was started by heapsoak.
  bool listens_alone();
  ProcessTree& tree() { return deployment_.program().tree(); }

  SupervisorLink& link_;
  Deployment& deployment_;
  DriveTerms terms_;
  int port_ = 0;
  bool owns_port_ = false;
  std::set<pid_t> asked_;  // to collect
  Duration last_word_{};
};

}  // namespace heapsoak
