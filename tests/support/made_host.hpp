#pragma once

#include <map>

#include "support/running_service.hpp"

namespace heapsoak::test {

// A cgroup of its own, with services in cgroups below it as systemd or an engine would make them.
class MadeHost {
 public:
  static constexpr const char* refusal = "no cgroup can be made here";

  MadeHost();
  MadeHost(const MadeHost&) = delete;
  ~MadeHost();

  // Empty if it could not be made.
  const fs::path& folder() const { return top_.folder(); }

  // `cgroup` is a path from the folder, and is made if need be. It returns once the process is in there.
  pid_t start(const fs::path& cgroup, const Words& command);
  // Signals all that is in it, waits for that, and removes the cgroup.
  void stop(const fs::path& cgroup, int signal);
  void limit_memory(const fs::path& cgroup, std::uint64_t bytes) const;

 private:
  LimitedCgroup top_;
  std::multimap<fs::path, Program> programs_;
};

}  // namespace heapsoak::test
