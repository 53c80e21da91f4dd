#include "watcher/cgroup_files.hpp"

#include <algorithm>
#include <fstream>

#include "base/cgroups.hpp"

namespace heapsoak {

CgroupFiles::CgroupFiles(std::span<const ProcessStat> members) {
  if (members.empty()) return;
  const Cgroups::Folders folders =
      Cgroups::of_this_system().of_process(std::to_string(members.front().pid), "memory");
  if (folders.empty()) return;
  std::ifstream processes(folders.back() / "cgroup.procs");
  for (pid_t pid = 0; processes >> pid;) {
    if (std::ranges::count(members, pid, &ProcessStat::pid) == 0 && read_process_stat(pid)) return;
  }
  statistics_ = folders.back() / "memory.stat";
}

void CgroupFiles::add_to(Sample& sample) const {
  if (statistics_.empty() || !sample.shared_capacity_bytes) return;
  std::ifstream file(statistics_);
  std::string name;
  for (std::int64_t bytes = 0; file >> name >> bytes;) {
    if (name != "shmem") continue;
    const std::int64_t beyond = std::max<std::int64_t>(0, bytes - *sample.shared_capacity_bytes);
    sample.unmapped_shared_bytes += beyond;
    sample.shared_capacity_bytes += beyond;
  }
}

}  // namespace heapsoak
