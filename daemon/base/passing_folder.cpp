#include "base/passing_folder.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/inherited.hpp"
#include "base/process.hpp"

namespace heapsoak {
namespace {

// After a kill, programs may be writing there for another moment.
constexpr const char* removal_script =
    R"(PATH=$PATH:/usr/bin:/bin; read -r _; rm -rf -- "$0" || { sleep 1; chmod -R u+rwx -- "$0"; rm -rf -- "$0"; })";

}  // namespace

pid_t start_detached(const std::vector<std::string>& words, int input, int output) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (const int number : {STDOUT_FILENO, STDERR_FILENO, STDIN_FILENO}) {
    const int given = number == STDIN_FILENO ? input : output;
    if (given >= 0) ::posix_spawn_file_actions_adddup2(&actions, given, number);
    if (given < 0) ::posix_spawn_file_actions_addopen(&actions, number, "/dev/null", O_RDWR, 0);
  }
  ::posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  const sigset_t every_signal = signal_set(~std::uint64_t{0});
  const sigset_t no_signal = signal_set(0);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigdefault(&attributes, &every_signal);
  ::posix_spawnattr_setsigmask(&attributes, &no_signal);
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error =
      ::posix_spawn(&child, words.front().c_str(), &actions, &attributes, pointers_to(words).data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("cannot start {}: {}", words.front(), std::strerror(error));
  return child;
}

PassingFolder::PassingFolder(Access access, const fs::path& parent) {
  std::string name = fs::absolute(parent) / "heapsoak-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) fail_errno("cannot create {}", name);
  Pipe pipe;
  remover_ = start_detached({"/bin/sh", "-c", removal_script, name}, pipe.read.get(), -1);
  lifeline_ = std::move(pipe.write);
  path_ = access == Access::shared ? fs::path(name) / "dir" : fs::path(name);
  fs::create_directory(path_);
  // Root's programs may change their user, as a database has to.
  const mode_t for_others = ::geteuid() == 0 ? S_ISVTX | 033 : 011;
  ::chmod(path_.c_str(), access == Access::shared ? 0777 : S_IRWXU | for_others);
}

PassingFolder::~PassingFolder() {
  // A fork of this process may have the pipe too.
  write_all(lifeline_.get(), "\n");
  ::waitpid(remover_, nullptr, 0);
}

}  // namespace heapsoak
