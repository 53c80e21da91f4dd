#include "watcher/host_events.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/files.hpp"

namespace heapsoak {
namespace {

constexpr Duration longest_dying = std::chrono::seconds(5);
constexpr int time_per_zombie_searching_time = 500;

}  // namespace

std::optional<std::int64_t> memory_kills_in(const std::string& text) {
  constexpr std::string_view key = "\noom_kill ";
  const std::size_t found = text.find(key);
  return found != std::string::npos ? std::optional(std::atoll(&text[found + key.size()])) : std::nullopt;
}

HostEvents& HostEvents::of_this_system() {
  static HostEvents events;
  return events;
}

void HostEvents::note_kills() {
  const std::int64_t kills = memory_kills_in(try_read_file("/proc/vmstat").value_or("")).value_or(0);
  const std::int64_t fresh = kills - std::exchange(kills_, kills).value_or(kills);
  if (fresh > 0) last_kill_ = monotonic_now();
  unclaimed_ = monotonic_now() - last_kill_ < longest_dying ? unclaimed_ + fresh : 0;
}

bool HostEvents::claim_recent_kill() {
  note_kills();
  return std::exchange(unclaimed_, std::max<std::int64_t>(0, unclaimed_ - 1)) > 0;
}

std::vector<ProcessStat> HostEvents::zombies_of(pid_t parent) {
  if (monotonic_now() >= next_search_) {
    const Duration cpu_before = own_cpu_time();
    zombies_.clear();
    for (const pid_t pid : list_processes()) {
      if (const std::optional<ProcessStat> each = read_process_stat(pid); each && each->is_dead)
        zombies_[each->parent].push_back(*each);
    }
    next_search_ = monotonic_now() + time_per_zombie_searching_time * (own_cpu_time() - cpu_before);
  }
  return zombies_.contains(parent) ? zombies_.at(parent) : std::vector<ProcessStat>();
}

}  // namespace heapsoak
