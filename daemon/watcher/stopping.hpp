#pragma once

#include <map>

#include "base/descendants.hpp"
#include "config/kinds/command.hpp"
#include "watcher/kept_process.hpp"

namespace heapsoak {

// Asks the processes under a keeper to end. The signal goes to those at the top, so that a server can end its
// workers in its own order. A shell passes none on, so its children get it too. After half of the time, all
// do.
class Stopping {
 public:
  Stopping(const KeptProcess& process, const StopRule& rule);

  // Signals those whose turn has come. It is due every few hundredths of a second.
  void tend();
  bool is_overdue() const;

 private:
  struct Known {
    bool is_shell = false;
    bool is_spared = false;  // it ends when its child does
    bool was_signalled = false;
  };

  const KeptProcess& process_;
  StopRule rule_;
  Duration began_;
  Descendants descendants_;
  // Those that ran when it began. Later ones, such as a script's `pg_ctl stop`, are a part of the ending.
  std::map<pid_t, Known> known_;
};

}  // namespace heapsoak
