#include "watcher/service_family.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/cgroups.hpp"
#include "base/process.hpp"
#include "config/files/find_process.hpp"
#include "watcher/host_events.hpp"

namespace heapsoak {
namespace {

// In version 2 a cgroup counts the kills below it too.
Descriptor open_kill_count(const fs::path& cgroup) {
  for (const char* file : {"memory.events", "memory.oom_control"}) {
    if (Descriptor opened(::open((cgroup / file).c_str(), O_RDONLY | O_CLOEXEC)); opened) return opened;
  }
  return {};
}

// Nothing once the cgroup has been removed.
std::optional<std::int64_t> read_kill_count(const Descriptor& file) {
  std::array<char, 512> text{};
  return ::pread(file.get(), text.data(), text.size() - 1, 0) > 0 ? memory_kills_in(text.data())
                                                                  : std::nullopt;
}

bool is_among(const ProcessStat& process, const std::vector<ProcessStat>& all) {
  const auto same_age = std::ranges::equal_range(all, process.start_ticks, {}, &ProcessStat::start_ticks);
  return std::ranges::count(same_age, process.pid, &ProcessStat::pid) > 0;
}

}  // namespace

ServiceFamily::ServiceFamily(ProcessPlan plan) : plan_(std::move(plan)), members_(find_processes(plan_)) {
  if (members_.empty()) return;
  oldest_ = members_.front();
  oldest_handle_ = open_process(oldest_->pid);
  may_read_oldest_ = !program_of(oldest_->pid).empty();
  kill_count_ = open_kill_count(plan_.text);
  counts_only_its_kills_ = static_cast<bool>(kill_count_);
  if (!kill_count_) {
    const Cgroups::Folders charged =
        Cgroups::of_this_system().of_process(std::to_string(oldest_->pid), "memory");
    if (!charged.empty()) kill_count_ = open_kill_count(charged.back());
  }
  kills_ = read_kill_count(kill_count_).value_or(0);
  for (const ProcessStat& worker : std::span(members_).subspan(1)) crashes_.follow(worker.pid);
  state_.processes_seen = std::ssize(members_);
  state_.first_name = oldest_->name;
  state_.earlier_age_ms = age_of_process(*oldest_) / std::chrono::milliseconds(1);
}

// A count that other services share, such as the host's, tells only of a kill that none of them has claimed.
bool ServiceFamily::was_killed_for_memory(bool has_victim) {
  const std::optional<std::int64_t> kills = read_kill_count(kill_count_);
  if (kills && std::exchange(kills_, *kills) >= *kills) return false;
  const bool is_sure = kills && counts_only_its_kills_;
  return ((has_victim || is_sure) && HostEvents::of_this_system().claim_recent_kill()) || is_sure;
}

void ServiceFamily::update(std::int64_t age_ms, const NameOf& name_of) {
  std::vector<ProcessStat> now = find_processes(plan_);
  if (!is_among(*oldest_, now)) {
    has_oldest_left_ = true;
    return;
  }
  bool may_be_killed = false;
  for (const ProcessStat& member : members_) {
    if (is_among(member, now)) continue;
    if (const std::optional<ProcessStat> zombie = read_again(member); zombie && zombie->is_dead)
      crashes_.note_zombies({&*zombie, 1});
    may_be_killed = may_be_killed || crashes_.may_have_died_of(member.pid, SIGKILL);
    crashes_.note_gone(member.pid);
  }
  if (was_killed_for_memory(may_be_killed)) {
    ++state_.memory_kills;
    state_.last_memory_kill_ms = age_ms;
  }
  zombies_.clear();
  for (const ProcessStat& process : now) {
    std::ranges::move(HostEvents::of_this_system().zombies_of(process.pid), std::back_inserter(zombies_));
    if (is_among(process, members_)) continue;
    crashes_.follow(process.pid);
    ++state_.processes_seen;
  }
  members_ = std::move(now);
  crashes_.tend(age_ms);
  crashes_.see_alive(members_, oldest_->pid, name_of);
}

std::optional<ProcessEnd> ServiceFamily::end() {
  if (!oldest_) return ProcessEnd{.cause = "is not running"};
  const std::optional<ProcessStat> now = read_again(*oldest_);
  if (now && !now->is_dead) {
    // A cgroup drops a process from its list while that is still exiting, which then has no program.
    const bool has_moved = has_oldest_left_ && !program_of(now->pid).empty();
    return has_moved ? std::optional(ProcessEnd{.cause = "has left its cgroup"}) : std::nullopt;
  }
  const std::optional<int> status =
      now && may_read_oldest_ ? now->wait_status : wait_status_of(oldest_handle_);
  const bool has_victim = !status || (WIFSIGNALED(*status) && WTERMSIG(*status) == SIGKILL) ||
                          std::ranges::any_of(std::span(members_).subspan(1), [&](const ProcessStat& each) {
                            return !read_again(each) && crashes_.may_have_died_of(each.pid, SIGKILL);
                          });
  if (was_killed_for_memory(has_victim))
    return ProcessEnd{EndKind::memory_limit, "was killed by the kernel for want of memory"};
  state_.has_exited_cleanly = status == 0;
  ProcessEnd how{.cause = status ? describe_exit(*status) : "has gone, and how it ended is not known"};
  const int signal = status && WIFSIGNALED(*status) ? WTERMSIG(*status) : 0;
  if (status && (is_failed_exit(*status) || signal == SIGPIPE)) how.kind = EndKind::crash;
  if (how.is_failure() && signal != 0) how.scene.signal = signal_name(signal);
  return how;
}

void ServiceFamily::describe(ProgramState& state) const {
  crashes_.describe(state);
  state.processes = std::ssize(members_);
  state.first_name = state_.first_name;
  state.has_exited_cleanly = state_.has_exited_cleanly;
  for (const auto count : {&ProgramState::processes_seen, &ProgramState::earlier_age_ms,
                           &ProgramState::memory_kills, &ProgramState::last_memory_kill_ms})
    state.*count = state_.*count;
}

}  // namespace heapsoak
