#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"

namespace heapsoak {

// Some of /proc/PID/stat.
struct ProcessStat {
  pid_t pid = 0;
  pid_t parent = 0;
  bool is_dead = false;  // a zombie, with no thread left
  bool is_stopped = false;
  std::int64_t minor_faults = 0;
  std::int64_t major_faults = 0;
  std::uint64_t start_ticks = 0;
  std::int64_t threads = 0;
  std::int64_t reaped_cpu_ticks = 0;  // of the children that it has waited for
  std::string name;
  bool is_of_kernel = false;
  std::optional<int> wait_status;  // of a zombie; 0 without the right to know
};

std::optional<ProcessStat> parse_process_stat(std::string_view text);

// Nothing if it is gone.
std::optional<ProcessStat> read_process_stat(pid_t pid);

Duration age_of_process(const ProcessStat& process);

std::vector<pid_t> list_processes();

// Its children, zombies included. Nothing if the kernel does not list them.
std::optional<std::vector<ProcessStat>> children_of_process(pid_t pid);

// Finds the processes that descend from some. Not every kernel lists a process's children, so it reads /proc,
// and remembers who is no relation.
class Descendants {
 public:
  explicit Descendants(pid_t ancestor) : ancestors_{ancestor} {}
  explicit Descendants(std::set<pid_t> ancestors) : ancestors_(std::move(ancestors)) {}

  void set_ancestors(std::set<pid_t> ancestors) { ancestors_ = std::move(ancestors); }
  // For when one that was no relation has become an ancestor.
  void forget_strangers() { strangers_.clear(); }

  // The living ones, oldest first.
  std::vector<ProcessStat> find();
  // The same, for a caller that can bear to miss a newcomer for a moment. While the system starts no task,
  // /proc is seldom listed.
  std::vector<ProcessStat> find_often();
  // Those that the last search found dead, and not yet waited for.
  const std::vector<ProcessStat>& zombies() const { return zombies_; }

 private:
  std::vector<ProcessStat> find_among(const std::vector<pid_t>& listed);

  std::vector<pid_t> listed_;
  Duration listed_at_{};
  std::string newest_task_;
  int listings_since_newest_task_ = 0;
  std::set<pid_t> ancestors_;
  std::set<pid_t> strangers_;
  std::vector<ProcessStat> zombies_;
};

void signal_descendants(pid_t ancestor, int signal);

// Kills and reaps all that descends from the caller, which must be a subreaper.
void kill_own_descendants();

}  // namespace heapsoak
