#include "watcher/stopping.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "base/clock.hpp"

namespace heapsoak {
namespace {

bool runs_one_of(pid_t pid, std::initializer_list<std::string_view> programs) {
  std::error_code gone;
  const std::string name = fs::read_symlink(fmt::format("/proc/{}/exe", pid), gone).filename();
  return std::ranges::count(programs, name) > 0;
}

}  // namespace

Stopping::Stopping(const KeptProcess& kept, const StopRule& rule)
    : process_(kept), rule_(rule), began_(monotonic_now()), descendants_(kept.keeper()) {
  for (const ProcessStat& process : descendants_.find()) {
    // At a signal these give their child two seconds, and kill it.
    const bool is_spared = runs_one_of(process.pid, {"su", "runuser"});
    known_[process.pid] = {
        is_spared || runs_one_of(process.pid, {"sh", "dash", "bash", "zsh", "ksh", "mksh", "busybox"}),
        is_spared};
  }
  tend();
}

void Stopping::tend() {
  const bool is_late = monotonic_now() - began_ > rule_.timeout / 2;
  for (const ProcessStat& process : descendants_.find()) {
    const auto parent = known_.find(process.parent);
    const bool is_under_shell =
        parent != known_.end() && parent->second.is_shell && parent->second.was_signalled;
    const bool is_due =
        process.parent == process_.keeper() || (known_.contains(process.pid) && (is_under_shell || is_late));
    if (!is_due || std::exchange(known_[process.pid].was_signalled, true)) continue;
    if (!known_[process.pid].is_spared) process_.signal(process.pid, rule_.signal);
    if (process.is_stopped) process_.signal(process.pid, SIGCONT);
  }
}

bool Stopping::is_overdue() const { return monotonic_now() - began_ >= rule_.timeout; }

}  // namespace heapsoak
