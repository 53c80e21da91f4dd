#pragma once

#include <vector>

#include "base/files.hpp"

namespace heapsoak {

// Finds the folders of cgroups, in either version. /proc gives their paths from the root of this process's
// cgroup namespace, which in a container is not where the mounts start.
class Cgroups {
 public:
  // A cgroup's folder comes last, after those of its ancestors that are in sight. Empty if it is not itself.
  using Folders = std::vector<fs::path>;

  // `root` holds proc/ and the mounts.
  explicit Cgroups(fs::path root);
  static const Cgroups& of_this_system();

  // `process` is an id, or "self". `controller` is such as "memory".
  Folders of_process(const std::string& process, std::string_view controller) const;
  // `path` is as /proc/PID/cgroup has it. The controller of version 2 is "".
  Folders at(const fs::path& path, std::string_view controller) const;

 private:
  struct Mount {
    fs::path folder;
    fs::path top;                      // the path of the cgroup that `folder` shows
    std::vector<std::string> options;  // with its controllers; in version 2 only ""
    fs::path to_namespace;             // the way down to the namespace's root, if `top` lies above that
  };

  static std::vector<Mount> mounts_in(const fs::path& mountinfo, const fs::path& root);
  static Folders find(const std::vector<Mount>& mounts, const fs::path& path, std::string_view controller);

  fs::path root_;
  std::vector<Mount> mounts_;
};

}  // namespace heapsoak
