#include "config/files/container_engine.hpp"

#include <algorithm>
#include <array>
#include <thread>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/spawn.hpp"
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
  const FinishedTool engine = run_tool(command(arguments), patience);
  if (engine.succeeded()) return {.succeeded = true, .output = engine.output};
  // Further arguments can hold secrets.
  const std::string title = fmt::format("{} {}", name(), arguments.empty() ? "" : arguments.front());
  return {.output = engine.output, .complaint = engine.complaint(title, patience)};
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
