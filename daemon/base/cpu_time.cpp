#include "base/cpu_time.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <ctime>

namespace heapsoak {

std::optional<Duration> cpu_time_of(pid_t pid) {
  clockid_t clock = 0;
  timespec used{};
  if (::clock_getcpuclockid(pid, &clock) != 0 || ::clock_gettime(clock, &used) != 0) return std::nullopt;
  return std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec);
}

std::optional<Duration> queued_time_of(pid_t own_thread) {
  std::array<char, 80> text{};
  std::snprintf(text.data(), text.size(), "/proc/self/task/%d/schedstat", own_thread);
  const int file = ::open(text.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return std::nullopt;
  const char* end = text.data() + std::max<ssize_t>(::read(file, text.data(), text.size()), 0);
  ::close(file);
  const char* gap = std::find<const char*>(text.data(), end, ' ');
  std::int64_t queued = 0;
  if (gap == end || std::from_chars(gap + 1, end, queued).ec != std::errc()) return std::nullopt;
  return Duration(queued);
}

}  // namespace heapsoak
