#include "base/process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include <poll.h>
#include <spawn.h>
#include "base/error.hpp"
#include "base/text.hpp"

namespace heapsoak {

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_errno("cannot make a pipe");
  read = Descriptor(ends[0]);
  write = Descriptor(ends[1]);
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& settings) {
  std::vector<std::string> lines;
  for (char** line = environ; *line != nullptr; ++line) {
    if (!settings.contains(std::string(*line, std::strcspn(*line, "=")))) lines.emplace_back(*line);
  }
  for (const auto& [name, value] : settings) lines.push_back(fmt::format("{}={}", name, value));
  return lines;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return pointers;
}

std::string name_for_preload(const fs::path& library, const std::function<std::string(Descriptor)>& path_of) {
  const auto splits = [](const fs::path& path) {
    return path.native().find_first_of(" :") != std::string::npos;
  };
  if (!splits(library)) return library;
  const bool by_folder = !splits(library.filename());
  Descriptor opened(::open((by_folder ? library.parent_path() : library).c_str(), O_RDONLY | O_CLOEXEC));
  if (!opened) fail_errno("cannot open {}", library.string());
  return path_of(std::move(opened)) + (by_folder ? "/" + library.filename().string() : "");
}

std::string signal_name(int signal) {
  const char* name = ::sigabbrev_np(signal);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

int signal_number(std::string_view name) {
  for (int signal = 1; signal < NSIG; ++signal) {
    if (signal_name(signal) == name) return signal;
  }
  return 0;
}

std::string describe_exit(int wait_status) {
  if (WIFEXITED(wait_status)) return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
  const int signal = WTERMSIG(wait_status);
  return fmt::format("was killed by {} ({})", signal_name(signal),
                     signal == SIGKILL ? "perhaps the kernel ran out of memory" : ::strsignal(signal));
}

std::optional<std::string> output_of(const std::vector<std::string>& words,
                                     std::chrono::milliseconds longest) {
  Pipe printed;
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, printed.write.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error =
      ::posix_spawnp(&child, words.front().c_str(), &actions, nullptr, pointers_to(words).data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return std::nullopt;
  printed.write = {};
  std::string output;
  const auto deadline = std::chrono::steady_clock::now() + longest;
  for (std::array<char, 65536> buffer{};;) {
    pollfd readable{printed.read.get(), POLLIN, 0};
    if (std::chrono::steady_clock::now() > deadline) ::kill(child, SIGKILL);
    if (::poll(&readable, 1, 100) <= 0) continue;
    const ssize_t got = ::read(readable.fd, buffer.data(), buffer.size());
    if (got <= 0) break;
    output.append(buffer.data(), got);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  return status == 0 ? std::optional(output) : std::nullopt;
}

std::int64_t own_peak_resident_bytes() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

void OutputTail::append(std::string_view bytes) {
  constexpr std::size_t most_bytes = 1500;
  bytes_ += bytes.substr(bytes.size() - std::min(bytes.size(), most_bytes));
  bytes_.erase(0, bytes_.size() - std::min(bytes_.size(), most_bytes));
}

std::string OutputTail::text() const {
  // A progress line is rewritten after a carriage return.
  std::string lines;
  for (std::size_t at = 0; at < bytes_.size(); ++at) {
    if (bytes_.compare(at, 2, "\r\n") != 0) lines += bytes_[at] == '\r' ? '\n' : bytes_[at];
  }
  return printable(trim(lines));
}

}  // namespace heapsoak
