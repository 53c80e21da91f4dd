#include "base/spawn.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <memory>
#include <thread>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/inherited.hpp"
#include "base/process.hpp"
#include "base/secrets.hpp"

namespace heapsoak {
namespace {

std::optional<int> wait_or_kill(pid_t child, Duration patience) {
  const Duration deadline = monotonic_now() + patience;
  for (int status = 0; monotonic_now() < deadline;
       std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    const pid_t ended = ::waitpid(child, &status, WNOHANG);
    if (ended < 0) fail_errno("cannot wait for a child");
    if (ended == child) return status;
  }
  ::kill(-child, SIGKILL);
  ::waitpid(child, nullptr, 0);
  return std::nullopt;
}

std::string written_to(const Descriptor& file) {
  return read_file(fmt::format("/proc/self/fd/{}", file.get()), gib);
}

}  // namespace

pid_t spawn_afresh(const std::vector<std::string>& words, const std::vector<std::string>& environment,
                   const posix_spawn_file_actions_t& actions, int grouping) {
  const sigset_t every_signal = signal_set(~std::uint64_t{0});
  const sigset_t no_signal = signal_set(0);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigdefault(&attributes, &every_signal);
  ::posix_spawnattr_setsigmask(&attributes, &no_signal);
  ::posix_spawnattr_setflags(&attributes,
                             static_cast<short>(grouping | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK));
  pid_t child = 0;
  const int error = ::posix_spawn(&child, words.front().c_str(), &actions, &attributes,
                                  pointers_to(words).data(), pointers_to(environment).data());
  ::posix_spawnattr_destroy(&attributes);
  if (error != 0) fail("cannot start {}: {}", words.front(), std::strerror(error));
  return child;
}

pid_t start_detached(const std::vector<std::string>& words, int input, int output, int errors) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  const std::unique_ptr<posix_spawn_file_actions_t, int (*)(posix_spawn_file_actions_t*)> destroyed_at_end(
      &actions, ::posix_spawn_file_actions_destroy);
  for (const auto& [number, given] :
       {std::pair{STDOUT_FILENO, output}, {STDERR_FILENO, errors}, {STDIN_FILENO, input}}) {
    if (given >= 0) ::posix_spawn_file_actions_adddup2(&actions, given, number);
    if (given < 0) ::posix_spawn_file_actions_addopen(&actions, number, "/dev/null", O_RDWR, 0);
  }
  ::posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  return spawn_afresh(words, environment_with({}), actions, POSIX_SPAWN_SETSID);
}

std::string FinishedTool::complaint(std::string_view title, Duration patience) const {
  OutputTail said;
  said.append(mask_secrets(errors));
  return fmt::format("`{}` {}{}{}", title,
                     wait_status ? describe_exit(*wait_status)
                                 : "gave no answer within " + format_seconds(to_seconds(patience)),
                     said.text().empty() ? "" : ": ", said.text());
}

// Its output goes to files, since a child that it leaves running could hold a pipe open.
FinishedTool run_tool(const std::vector<std::string>& words, Duration patience) {
  const Descriptor output = make_memory_file("heapsoak-tool-output");
  const Descriptor errors = make_memory_file("heapsoak-tool-errors");
  const std::optional<int> status =
      wait_or_kill(start_detached(words, -1, output.get(), errors.get()), patience);
  return {status, written_to(output), written_to(errors)};
}

}  // namespace heapsoak
