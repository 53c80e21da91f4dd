#pragma once

#include <sys/types.h>

#include "base/inherited.hpp"
#include "base/process.hpp"
#include "base/units.hpp"
#include "container/container.hpp"
#include "probe/crashed_children.hpp"

namespace heapsoak {

struct Invocation {
  fs::path program;  // looked up on the PATH if it has no slash
  std::vector<std::string> words;
  std::vector<std::string> environment;
  fs::path directory;
  SignalState signals;
  std::map<int, int> descriptors;  // the caller's, by the numbers that they are to have
  fs::path cgroup;                 // that it joins, if any
  // In one, only the words, the environment and the cgroup count, and the output is always captured.
  const container::Container* container = nullptr;
};

// A process and all that it starts, under a keeper: a subreaper that tells of their ends, and kills them when
// this is destroyed or its owner dies.
class KeptProcess {
 public:
  enum class Output { inherited, captured };

  // Throws an Error if the program cannot be executed.
  KeptProcess(const Invocation& invocation, Output output);
  KeptProcess(const KeptProcess&) = delete;
  ~KeptProcess();

  pid_t keeper() const { return keeper_; }
  pid_t first() const { return first_; }
  // Null on the host.
  const container::Container* container() const { return container_; }
  // In a container, they may be another user's.
  void signal(pid_t pid, int signal) const;
  void signal_all(int signal) const;
  // One of them is readable when `collect` has something to do.
  std::vector<int> descriptors() const;
  // Notes the ends since the last call, and gives the captured output since then.
  std::string collect();

  // Wait statuses: of the process that was started, and of the last one, once none is left.
  std::optional<int> first_status() const { return first_status_; }
  std::optional<int> last_status() const { return ends_ ? std::nullopt : last_status_; }
  // The orphans that have crashed since the last call, by the ids that they had for themselves.
  std::vector<probe::CrashedChild> take_crashed_orphans() { return std::exchange(crashed_orphans_, {}); }
  // The highest resident size that any of those that have ended had.
  std::int64_t peak_resident_bytes() const { return peak_resident_bytes_; }
  // Of those that have ended, with all that they have waited for.
  Duration cpu_time() const { return cpu_time_; }

 private:
  void start_in_container(const Invocation& invocation);
  void stop_keeper();

  const container::Container* container_;
  pid_t keeper_ = 0;
  pid_t first_ = 0;
  pid_t inner_id_of_first_ = 0;
  Descriptor ends_;
  Descriptor output_;
  std::optional<int> first_status_;
  std::optional<int> last_status_;
  std::vector<probe::CrashedChild> crashed_orphans_;
  std::int64_t peak_resident_bytes_ = 0;
  Duration cpu_time_{};
};

}  // namespace heapsoak
