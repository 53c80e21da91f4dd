#include "support/running_service.hpp"

#include <unistd.h>
#include <fstream>

#include "base/text.hpp"

namespace heapsoak::test {

RunningService::RunningService(const Words& command) : program_(command) {
  if (!eventually([&] { return !program_.out().empty(); }))
    throw std::runtime_error("it did not start: " + program_.err());
}

SoakOutcome watch_in(const Sandbox& folder, Words arguments) {
  arguments.insert(arguments.begin(), {"watch", "--listen", "off", "--out", "out"});
  return with_report(run_program(heapsoak_command(arguments), folder.path()), folder);
}

LimitedCgroup::LimitedCgroup(const std::string& name, std::uint64_t limit, const std::string& controller) {
  for (const std::string& line : split(try_read_file("/proc/self/cgroup").value_or(""), '\n')) {
    const Words fields = split(line, ':');
    if (fields.size() != 3 || (!fields[1].empty() && fields[1] != controller) || !folder_.empty()) continue;
    const fs::path folder =
        fs::path("/sys/fs/cgroup") / fields[1] / fs::path(fields[2]).relative_path() / name;
    std::error_code refused;
    if (!fs::exists(folder.parent_path() / "cgroup.procs") || !fs::create_directory(folder, refused))
      continue;
    for (const std::string& file : {controller + ".max", controller + ".limit_in_bytes"}) {
      if (fs::exists(folder / file) && std::ofstream(folder / file) << limit << std::flush) folder_ = folder;
    }
    if (folder_.empty()) ::rmdir(folder.c_str());
  }
}

LimitedCgroup::~LimitedCgroup() {
  eventually([&] { return folder_.empty() || ::rmdir(folder_.c_str()) == 0; });
}

}  // namespace heapsoak::test
