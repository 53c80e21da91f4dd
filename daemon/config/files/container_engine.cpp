#include "config/files/container_engine.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/inherited.hpp"
#include "base/process.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "config/files/find_program.hpp"
#include "config/shell_words.hpp"

namespace heapsoak {
namespace {

std::optional<fs::path> engine_program(const std::string& word) {
  if (word.find('/') != std::string::npos)
    return is_executable(word) ? std::optional(fs::absolute(word)) : std::nullopt;
  const char* folders = std::getenv("PATH");
  return find_program_in(word, folders != nullptr ? folders : "/usr/local/bin:/usr/bin:/bin",
                         fs::current_path());
}

// Its output goes to files, since a container that it leaves running could hold a pipe open.
pid_t start_engine(const ContainerEngine::Words& words, int output, int errors) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  const sigset_t every_signal = signal_set(~std::uint64_t{0});
  const sigset_t no_signal = signal_set(0);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigdefault(&attributes, &every_signal);
  ::posix_spawnattr_setsigmask(&attributes, &no_signal);
  // Ctrl-C must not cut short a command that cleans up.
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error =
      ::posix_spawn(&child, words.front().c_str(), &actions, &attributes, pointers_to(words).data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("cannot start {}: {}", words.front(), std::strerror(error));
  return child;
}

// Nothing if it had to be killed.
std::optional<int> wait_for_engine(pid_t child, Duration patience) {
  const Duration deadline = monotonic_now() + patience;
  for (int status = 0; monotonic_now() < deadline;
       std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    const pid_t ended = ::waitpid(child, &status, WNOHANG);
    if (ended < 0) fail_errno("cannot wait for the container engine");
    if (ended == child) return status;
  }
  ::kill(-child, SIGKILL);
  ::waitpid(child, nullptr, 0);
  return std::nullopt;
}

std::string written_to(const Descriptor& file) {
  return read_file(fmt::format("/proc/self/fd/{}", file.get()), gib);
}

// An engine names a container's cgroup after its id, and the folders that it mounts from.
bool is_process_of(const RunningContainer& container) {
  return std::ranges::any_of(std::array{"cgroup", "mountinfo"}, [&](const char* file) {
    return try_read_file(fmt::format("/proc/{}/{}", container.first_process, file))
               .value_or("")
               .find(container.id) != std::string::npos;
  });
}

}  // namespace

ContainerEngine ContainerEngine::find() {
  const char* variable = std::getenv("HEAPSOAK_ENGINE");
  const std::string given(trim(variable != nullptr ? variable : ""));
  if (given.empty()) {
    for (const char* name : {"podman", "docker"}) {
      if (const std::optional<fs::path> program = engine_program(name)) return ContainerEngine({*program});
    }
    fail("neither podman nor docker is on the PATH; install one, or name it in HEAPSOAK_ENGINE");
  }
  Words words;
  try {
    words = engine_program(given) ? Words{given} : split_shell_words(given);
  } catch (const Error& error) {
    fail("HEAPSOAK_ENGINE: {}", error.what());
  }
  const std::optional<fs::path> program = engine_program(words.front());
  if (!program) fail("HEAPSOAK_ENGINE: there is no program '{}'", printable(words.front()));
  words.front() = *program;
  return ContainerEngine(words);
}

std::string ContainerEngine::name() const { return fs::path(words_.front()).filename(); }

ContainerEngine::Words ContainerEngine::command(const Words& arguments) const {
  Words words = words_;
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

ContainerEngine::Answer ContainerEngine::ask(const Words& arguments, Duration patience) const {
  const Descriptor output = make_memory_file("heapsoak-engine-output");
  const Descriptor errors = make_memory_file("heapsoak-engine-errors");
  const std::optional<int> status =
      wait_for_engine(start_engine(command(arguments), output.get(), errors.get()), patience);
  if (status == 0) return {.succeeded = true, .output = written_to(output)};
  OutputTail said;
  said.append(mask_secrets(written_to(errors)));
  // Further arguments can hold secrets.
  return {.output = written_to(output),
          .complaint = fmt::format("`{} {}` {}{}{}", name(), arguments.empty() ? "" : arguments.front(),
                                   status ? describe_exit(*status)
                                          : "gave no answer within " + format_seconds(to_seconds(patience)),
                                   said.text().empty() ? "" : ": ", said.text())};
}

std::string ContainerEngine::run(const Words& arguments, Duration patience) const {
  Answer answer = ask(arguments, patience);
  if (!answer.succeeded) fail("{}", answer.complaint);
  return std::move(answer.output);
}

std::optional<RunningContainer> ContainerEngine::running(const std::string& container,
                                                         Duration patience) const {
  const auto inspect = [&]() -> std::optional<RunningContainer> {
    const Answer answer = ask(
        {"container", "inspect", "--format", "{{.Id}} {{.State.Pid}} {{.Name}}", "--", container}, patience);
    if (!answer.succeeded) {
      // The status is the same for an unknown name as for an engine that does not work.
      run({"ps", "--quiet"}, patience);
      return std::nullopt;
    }
    const Words fields = split(trim(answer.output), ' ');
    if (fields.size() != 3)
      fail("{} describes the container in an unknown way: {}", name(),
           printable(answer.output.substr(0, 200)));
    const pid_t first = std::atoi(fields[1].c_str());
    if (first <= 0) return std::nullopt;
    // Docker puts a slash before the name.
    return RunningContainer{fields[0], fields[2].substr(fields[2].starts_with('/') ? 1 : 0), first};
  };
  // An engine takes a moment to learn that a container has ended.
  const Duration deadline = monotonic_now() + std::chrono::seconds(3);
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(250))) {
    std::optional<RunningContainer> found = inspect();
    if (!found || is_process_of(*found)) return found;
    if (monotonic_now() < deadline) continue;
    fail(
        "{} runs the container {} out of heapsoak's sight, as on another machine or in a virtual one. Run heapsoak "
        "there, with the host's process ids",
        name(), printable(found->name));
  }
}

}  // namespace heapsoak
