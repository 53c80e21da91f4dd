// Gives a runtime's profiler only to a process that can take it, and without a word on its output.
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>

#include "probe/profile_request.hpp"

namespace {

namespace request = heapsoak::profile_request;

using Path = std::array<char, PATH_MAX>;

constexpr int first_jdk_to_profile = 17;

void leave_mark(const char* name) {
  const char* folder = std::getenv(request::folder_variable);
  Path path{};
  if (folder == nullptr || std::snprintf(path.data(), path.size(), "%s/%s", folder, name) >= PATH_MAX) return;
  if (const int file = ::open(path.data(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600); file >= 0) ::close(file);
}

bool is_permission_flag(std::string_view word) {
  return word == "--permission" || word == "--experimental-permission" || word == "--experimental_permission";
}

// Node's own flags come before the script, and may each have a value.
bool has_permission_model(std::span<char*> words, std::string_view options) {
  for (std::size_t index = 1; index < words.size(); ++index) {
    if (is_permission_flag(words[index])) return true;
    if (words[index][0] != '-' && words[index - 1][0] != '-') break;
  }
  while (!options.empty()) {
    const std::size_t length = std::min(options.find(' '), options.size());
    if (is_permission_flag({options.data(), length})) return true;
    options.remove_prefix(std::min(length + 1, options.size()));
  }
  return false;
}

// Under its permission model Node ends when it is to load a file that is not allowed, and has no inspector.
[[gnu::constructor]] void spare_restricted_node(int count, char** words) {
  const char* own = std::getenv(request::node_options_variable);
  char* all = std::getenv("NODE_OPTIONS");
  char* found = own != nullptr && all != nullptr ? std::strstr(all, own) : nullptr;
  if (found == nullptr || !has_permission_model({words, static_cast<std::size_t>(count)}, all)) return;
  const int callers_errno = errno;
  std::memset(found, ' ', std::strlen(own));
  leave_mark(request::node_permission_mark);
  errno = callers_errno;
}

// A runtime that lacks this tool lacks the recorder too.
bool has_flight_recorder() {
  Path path{};
  constexpr std::string_view tool = "jfr";
  if (::readlink("/proc/self/exe", path.data(), path.size() - tool.size() - 1) <= 0) return false;
  *std::ranges::copy(tool, std::strrchr(path.data(), '/') + 1).out = '\0';
  return ::access(path.data(), X_OK) == 0;
}

bool rules_out_recorder(std::string_view word) {
  return word == "-XX:-FlightRecorder" || word.starts_with("--limit-modules");
}

// The options come first, so that the program's own win. Null if the words are to stay as they are.
char** with_jvm_options(std::span<char*> words, int& count) {
  const char* asked = std::getenv(request::jvm_options_variable);
  if (asked == nullptr || words.empty() || std::ranges::any_of(words, rules_out_recorder) ||
      !has_flight_recorder())
    return nullptr;
  // The launcher may execute itself again with the words that it was given.
  if (words.size() > 1 && std::string_view(words[1]) == std::string_view(asked, std::strcspn(asked, "\n")))
    return nullptr;
  const std::size_t most_words = words.size() + std::ranges::count(std::string_view(asked), '\n') + 2;
  auto* const all = static_cast<char**>(std::calloc(1, most_words * sizeof(char*) + std::strlen(asked) + 1));
  if (all == nullptr) return nullptr;
  char* options = std::strcpy(reinterpret_cast<char*>(all + most_words), asked);
  char** end = all;
  *end++ = words.front();
  while (options != nullptr) *end++ = ::strsep(&options, "\n");
  count = static_cast<int>(std::ranges::copy(words.subspan(1), end).out - all);
  std::array<char, 16> own_id{};
  std::snprintf(own_id.data(), own_id.size(), "%d", ::getpid());
  leave_mark(own_id.data());
  return all;
}

}  // namespace

// The main function of `java` hands its words to this one of the JDK's. JAVA_TOOL_OPTIONS would reach old
// JVMs too, and makes each print a line. The JDK's tools, such as javac, have words of their own.
extern "C" [[gnu::visibility("default")]] int JLI_Launch(  // NOLINT(readability-identifier-naming)
    int count, char** words, int tool_count, const char** tool_words, int class_path_count,
    const char** class_path, const char* version, const char* short_version, const char* program,
    const char* launcher, unsigned char is_tool, unsigned char expands_class_path, unsigned char is_windowed,
    int policy) {
  if (is_tool == 0 && version != nullptr && std::atoi(version) >= first_jdk_to_profile) {
    if (char** more = with_jvm_options({words, static_cast<std::size_t>(count)}, count)) words = more;
  }
  auto* const launch = reinterpret_cast<decltype(&JLI_Launch)>(::dlsym(RTLD_NEXT, "JLI_Launch"));
  return launch(count, words, tool_count, tool_words, class_path_count, class_path, version, short_version,
                program, launcher, is_tool, expands_class_path, is_windowed, policy);
}
