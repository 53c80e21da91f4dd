#pragma once

#include "base/units.hpp"
#include "record/program_state.hpp"
#include "watcher/connections.hpp"
#include "watcher/kept_process.hpp"
#include "watcher/masked_tail.hpp"
#include "watcher/stopping.hpp"

namespace heapsoak {

// Says from a load's attempts when to try again, and whether it keeps failing. Times count from any origin.
class LoadRecord {
 public:
  void started(Duration now);
  // `failure` is a clause such as "exited with status 1", or empty after a success.
  void ended(Duration now, const std::string& failure, const std::string& output);

  std::int64_t successes() const { return successes_; }
  Duration time_in_successes() const { return time_in_successes_; }
  Duration next_start() const { return next_start_; }
  // `title` is such as "The load".
  void describe(Duration now, ProgramState& state, const std::string& title = "The load") const;

 private:
  std::int64_t starts_ = 0;
  std::int64_t successes_ = 0;
  Duration time_in_successes_{};
  std::int64_t failures_ = 0;
  int failures_in_a_row_ = 0;
  Duration first_start_{};
  std::optional<Duration> running_since_;
  Duration next_start_{};
  Duration longest_failure_{};
  Duration lost_{};  // in attempts that failed, and the waits after them
  std::string last_failure_;
  std::string last_output_;
};

// Keeps a command's load running. Several take turns, a run each.
class Load {
 public:
  // They are not started again after `most_runs` successes of each, unless that is 0.
  Load(const CommandPlan& command, std::int64_t most_runs);

  bool is_done() const;
  Duration time_in_successes() const;

  std::vector<int> descriptors() const { return process_ ? process_->descriptors() : std::vector<int>{}; }
  // Notes an end, and starts the load when that is due.
  // Gives the name of a load whose turn has ended, if there are several.
  std::optional<std::string> tend();
  void describe(ProgramState& state) const;
  // Nothing if its processes are not those of the last call, since it has then moved on.
  std::optional<Silence> silence();
  // Of the run that is going on, oldest first.
  std::vector<ProcessStat> processes() {
    return process_ ? descendants_->find() : std::vector<ProcessStat>();
  }
  // In place of `tend`, until it gives true: once the load has ended, or has been killed.
  bool stop();

 private:
  struct Turn {
    std::string name;
    Invocation invocation;
    LoadRecord record;
  };

  void end_turn(const std::string& failure, const std::string& output);

  std::vector<Turn> turns_;
  std::size_t present_ = 0;
  Duration next_start_{};
  std::int64_t most_runs_;
  std::optional<KeptProcess> process_;
  std::optional<Descendants> descendants_;
  std::vector<pid_t> last_processes_;
  std::optional<Stopping> stopping_;
  MaskedTail output_;
};

}  // namespace heapsoak
