#pragma once

#include <map>

#include "base/descendants.hpp"
#include "base/files.hpp"
#include "config/files/unit_starts.hpp"

namespace heapsoak {

enum class ServiceSort { unit, container, cgroup };

// A systemd unit, a container, or a plain cgroup that has processes. No process is in two.
struct FoundService {
  ServiceSort sort = ServiceSort::cgroup;
  std::string name;  // it stays the same when the service is started again, even in another cgroup
  fs::path folder;
};

// The folder of a cgroup, which is given as one or by its path in /proc/PID/cgroup. Empty if there is none.
fs::path folder_of_cgroup(const fs::path& cgroup);
// All that it could mean, since version 1 has several hierarchies.
std::vector<fs::path> folders_of_cgroup(const fs::path& cgroup);

// Without those of the units and containers that are inside it.
std::vector<pid_t> processes_of_service(const fs::path& folder);

// It remembers containers' names from one search to the next.
class ServiceFinder {
 public:
  // Those that run now. It leaves out logins, what engines keep beside a container, and heapsoak's own.
  std::vector<FoundService> below(const fs::path& folder);

  // The units that keep being started, and have ended before each search.
  std::vector<std::string> too_brief(const std::set<fs::path>& known);

 private:
  struct Place {
    fs::path folder;
    std::string unit_prefix;   // of the units that it is inside, such as "user@1000/"
    std::string plain_prefix;  // with the plain cgroups too
    bool is_in_unit = false;
  };

  void search(const Place& parent, std::vector<FoundService>& found);
  std::string name_of_container(const std::string& id, const std::vector<pid_t>& processes);

  std::map<std::string, std::string> names_;  // by id
  std::map<std::string, std::string> earlier_names_;
  UnitStarts starts_;
};

}  // namespace heapsoak
