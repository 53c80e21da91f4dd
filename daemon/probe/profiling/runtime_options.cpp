// Gives a runtime's profiler only to a process that can take it, and without a word on its output.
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

#include "probe/moments/jvm_launch.hpp"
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
  leave_mark(request::refusal_mark);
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

}  // namespace

// The JDK's tools, such as javac, are not what is being explained.
const char* heapsoak::probe::options_for_jvm(std::span<char*> words, int version, bool is_tool) {
  const char* asked = std::getenv(request::jvm_options_variable);
  if (asked == nullptr || is_tool || version < first_jdk_to_profile ||
      std::ranges::any_of(words, rules_out_recorder) || !has_flight_recorder())
    return nullptr;
  std::array<char, 16> own_id{};
  std::snprintf(own_id.data(), own_id.size(), "%d", ::getpid());
  leave_mark(own_id.data());
  return asked;
}
