#include "watcher/worker_crashes.hpp"

#include "base/clock.hpp"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

namespace heapsoak {
namespace {

constexpr std::size_t most_followed = 512;
constexpr std::size_t most_remembered = 1024;

// The kernel's pidfd_info, which Debian 12's headers lack.
struct PidInfo {
  static constexpr std::uint64_t has_exit = 8;

  std::uint64_t mask = has_exit;
  std::array<std::uint32_t, 13> unused{};
  std::int32_t wait_status = 0;
};

constexpr unsigned long get_pid_info = _IOWR(0xFF, 11, PidInfo);

}  // namespace

Descriptor open_process(pid_t pid) { return Descriptor(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))); }

std::optional<int> wait_status_of(const Descriptor& process) {
  PidInfo info;
  const bool is_known =
      ::ioctl(process.get(), get_pid_info, &info) == 0 && (info.mask & PidInfo::has_exit) != 0;
  return is_known ? std::optional(info.wait_status) : std::nullopt;
}

bool WorkerCrashes::may_have_died_of(pid_t pid, int signal) const {
  const std::optional<int> status = living_.contains(pid) ? wait_status_of(living_.at(pid)) : std::nullopt;
  return !status || (WIFSIGNALED(*status) && WTERMSIG(*status) == signal);
}

void WorkerCrashes::follow(pid_t pid) {
  if (living_.size() + unreaped_.size() < most_followed) living_[pid] = open_process(pid);
}

void WorkerCrashes::see_alive(std::span<const ProcessStat> all, pid_t first,
                              const std::function<std::string(const ProcessStat&)>& name_of) {
  std::map<pid_t, std::string> names;
  for (const ProcessStat& process : all) {
    const std::string& name = names[process.pid] = name_of(process);
    if (process.pid != first)
      ends_.see_alive(process.pid, name, names[process.parent] == name, age_of_process(process),
                      monotonic_now());
  }
}

void WorkerCrashes::note_gone(pid_t pid) {
  unreaped_.insert(living_.extract(pid));
  ends_.note_gone(pid, monotonic_now());
}

void WorkerCrashes::note_zombies(std::span<const ProcessStat> zombies) {
  for (const ProcessStat& zombie : zombies) {
    if (zombie.wait_status.value_or(0) != 0) ends_.note_status(zombie.pid, *zombie.wait_status);
  }
}

void WorkerCrashes::note(const probe::CrashedChild& child) {
  if (!probe::is_crash_signal(child.signal) || std::ranges::count(counted_, child.pid) > 0) return;
  if (counted_.size() == most_remembered) counted_.pop_front();
  counted_.push_back(child.pid);
  ++undated_;
  tally_.last_signal = child.signal;
  tally_.last_name = ends_.name_of(child.pid);
  ends_.note_status(child.pid, W_EXITCODE(0, child.signal));
}

void WorkerCrashes::tend(std::int64_t age_ms) {
  std::erase_if(unreaped_, [&](const auto& each) {
    PidInfo info;
    if (::ioctl(each.second.get(), get_pid_info, &info) != 0) return true;
    if ((info.mask & PidInfo::has_exit) == 0) return false;
    if (WIFSIGNALED(info.wait_status)) note(probe::CrashedChild{each.first, WTERMSIG(info.wait_status)});
    ends_.note_status(each.first, info.wait_status);
    return true;
  });
  ends_.tend(monotonic_now(), age_ms);
  if (undated_ > 0) tally_.last_at_ms = age_ms;
  tally_.count += std::exchange(undated_, 0);
}

void WorkerCrashes::describe(ProgramState& state) const {
  state.worker_crashes = tally_;
  state.worker_exits = ends_.tallies();
}

}  // namespace heapsoak
