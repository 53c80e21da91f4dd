#pragma once

#include <set>

#include "config/kinds/command.hpp"
#include "record/program_state.hpp"
#include "watcher/connections.hpp"

namespace heapsoak {

// Says from looks at a program and its load whether the one gets to the other. A load counts over any
// transport, so that it does not is said only where every way that is open can be seen to be unused.
class LoadReach {
 public:
  struct Look {
    Duration time{};  // since the program was ready
    Duration cpu{};
    Sockets sockets;  // of the host, and of its container
    Openings program;
    Openings load;
    Openings neighbours;  // its services, and the relays to its container
    // By the probe. Unknown unless it is in every process that matters.
    Figure accepted;
    Figure served_bytes;
    Figure files_opened;
  };

  // `port` is what stands for the placeholder in its words, or 0.
  LoadReach(const CommandPlan& command, int port);

  bool wants_look(Duration time) const { return reach_ != Reach::shown && time >= next_look_; }
  // The first is from before the load has started.
  void add(const Look& look);
  void describe(ProgramState& state) const;

 private:
  bool shows_connection(const Look& look);
  int strangers_port_in(const Look& look) const;

  std::set<int> named_ports_;
  bool aims_at_its_port_ = false;
  std::optional<Look> first_;
  std::optional<Look> last_;
  std::set<int> earlier_peers_;  // as the readiness check was
  Duration busy_time_{};
  Duration last_run_time_{};
  Duration last_file_time_{};
  bool has_other_way_ = false;
  Duration next_look_{};
  Reach reach_ = Reach::unknown;
  int strangers_port_ = 0;
};

}  // namespace heapsoak
