#include "support/made_host.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

namespace heapsoak::test {
namespace {

std::vector<pid_t> processes_in(const fs::path& cgroup) {
  std::vector<pid_t> pids;
  std::ifstream list(cgroup / "cgroup.procs");
  for (pid_t pid = 0; list >> pid;) pids.push_back(pid);
  return pids;
}

void empty_and_remove_below(const fs::path& cgroup) {
  for (const fs::directory_entry& entry : fs::directory_iterator(cgroup)) {
    if (!entry.is_directory()) continue;
    empty_and_remove_below(entry.path());
    eventually([&] {
      for (const pid_t pid : processes_in(entry.path())) ::kill(pid, SIGKILL);
      return ::rmdir(entry.path().c_str()) == 0;
    });
  }
}

std::string name_for_host() {
  static int made = 0;
  return fmt::format("heapsoak-host-{}-{}", ::getpid(), ++made);
}

}  // namespace

MadeHost::MadeHost() : top_(name_for_host(), 4 * gib) {
  // In version 2, the cgroups below have limits only if they are let.
  if (!folder().empty() && fs::exists(folder() / "cgroup.subtree_control"))
    std::ofstream(folder() / "cgroup.subtree_control") << "+memory";
}

MadeHost::~MadeHost() {
  programs_.clear();
  if (!folder().empty()) empty_and_remove_below(folder());
}

pid_t MadeHost::start(const fs::path& cgroup, const Words& command) {
  fs::create_directories(folder() / cgroup);
  Words words{"sh", "-c", R"(echo $$ > "$0/cgroup.procs" && echo && exec "$@")", folder() / cgroup};
  words.insert(words.end(), command.begin(), command.end());
  const Program& program = programs_.emplace(cgroup, words)->second;
  if (!eventually([&] { return !program.out().empty(); })) throw std::runtime_error(program.err());
  return program.pid();
}

void MadeHost::stop(const fs::path& cgroup, int signal) {
  for (const pid_t pid : processes_in(folder() / cgroup)) ::kill(pid, signal);
  while (auto program = programs_.extract(cgroup)) program.mapped().wait();
  eventually([&] { return ::rmdir((folder() / cgroup).c_str()) == 0; });
}

void MadeHost::limit_memory(const fs::path& cgroup, std::uint64_t bytes) const {
  fs::create_directories(folder() / cgroup);
  for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
    if (fs::exists(folder() / cgroup / file)) std::ofstream(folder() / cgroup / file) << bytes;
  }
}

}  // namespace heapsoak::test
