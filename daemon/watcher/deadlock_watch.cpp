#include "watcher/deadlock_watch.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "base/clock.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace heapsoak {
namespace {

constexpr std::int64_t least_ms_between_looks = 1000;
constexpr int time_per_looking_time = 1000;
// Some programs lock a mutex twice, and have another thread unlock it.
constexpr std::int64_t longest_ms_of_waiting_for_itself = 60'000;

}  // namespace

void DeadlockWatch::look(std::span<const ProcessStat> processes, std::int64_t age_ms) {
  if (proved_ || age_ms < next_look_ms_) return;
  const Duration cpu_before = own_cpu_time();
  // Processes share mutexes too, and know each other's threads by the same ids unless their namespaces
  // differ.
  std::map<fs::path, std::vector<LockWait>> waits;
  for (const ProcessStat& process : processes) {
    const std::vector<LockWait> own = lock_waits_in(process.pid);
    std::error_code gone;
    if (!own.empty())
      std::ranges::copy(own, std::back_inserter(
                                 waits[fs::read_symlink(fmt::format("/proc/{}/ns/pid", process.pid), gone)]));
  }
  std::map<pid_t, Suspect> before = std::exchange(suspects_, {});
  for (const auto& [space, all] : waits) {
    std::vector<LockWait> cycle = cycle_among(all);
    if (cycle.empty()) continue;
    const ProcessStat& process = *std::ranges::find(processes, cycle.front().process, &ProcessStat::pid);
    const std::int64_t since = before[process.pid].cycle == cycle ? before[process.pid].since_ms : age_ms;
    const bool may_be_meant = cycle.size() == 1 && process.threads > 1;
    if (age_ms - since > (may_be_meant ? longest_ms_of_waiting_for_itself : 0))
      proved_ = {printable(process.name), std::ssize(cycle), since};
    suspects_[process.pid] = {std::move(cycle), since};
  }
  const Duration rest =
      suspects_.empty() ? time_per_looking_time * (own_cpu_time() - cpu_before) : Duration{};
  next_look_ms_ = age_ms + std::max(least_ms_between_looks, rest / std::chrono::milliseconds(1));
}

}  // namespace heapsoak
