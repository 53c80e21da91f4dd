#include "inspect/process_limits.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/proc.hpp"

namespace heapsoak {

// prlimit would need CAP_SYS_RESOURCE for another user's process.
Figure soft_limit_of(pid_t pid, std::string_view name) {
  const std::string limits = try_read_file(fmt::format("/proc/{}/limits", pid)).value_or("");
  const std::size_t row = limits.find(name);
  if (row == std::string::npos) return {};
  const char* const value = &limits[row + name.size()];
  char* end = nullptr;
  const std::int64_t number = std::strtoll(value, &end, 10);
  return end != value ? Figure(number) : Figure();
}

Figure room_to_map(pid_t pid) {
  Figure least;
  for (const auto& [row, field] : {std::pair{"Max address space", "VmSize"}, {"Max data size", "VmData"}}) {
    const Figure limit = soft_limit_of(pid, row);
    if (!limit) continue;
    const std::string status = try_read_file(fmt::format("/proc/{}/status", pid)).value_or("");
    const std::int64_t used = proc_bytes(status, field).value_or(0);
    least = std::clamp<std::int64_t>(*limit - used, 0, least.value_or(*limit));
  }
  return least;
}

}  // namespace heapsoak
