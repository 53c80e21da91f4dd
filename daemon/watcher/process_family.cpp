#include "watcher/process_family.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/process.hpp"
#include "base/text.hpp"
#include "config/files/find_process.hpp"

namespace heapsoak {
namespace {

// A search reads a file of every process on the host.
constexpr Duration time_between_searches = std::chrono::seconds(5);

// For want of memory, in any cgroup. A cgroup's own count may be gone with its processes.
std::int64_t count_kills_on_host() {
  constexpr std::string_view key = "\noom_kill ";
  const std::string text = try_read_file("/proc/vmstat").value_or("");
  const std::size_t found = text.find(key);
  return found != std::string::npos ? std::atoll(text.c_str() + found + key.size()) : 0;
}

}  // namespace

std::optional<ProcessStat> read_again(const ProcessStat& process) {
  std::optional<ProcessStat> now = read_process_stat(process.pid);
  return now && now->start_ticks == process.start_ticks ? now : std::nullopt;
}

ProcessFamily::ProcessFamily(ProcessPlan plan)
    : plan_(std::move(plan)), kills_on_host_(count_kills_on_host()) {
  update(0);
  if (members_.empty()) return;
  oldest_ = members_.front();
  earlier_age_ = age_of_process(*oldest_);
  oldest_handle_ = open_process(oldest_->pid);
  may_read_oldest_ = !program_of(oldest_->pid).empty();
}

void ProcessFamily::admit(const ProcessStat& process) {
  // It may be watching one of its own ancestors.
  const bool is_own = process.pid == ::getppid() || process.parent == ::getppid();
  if (is_own || std::ranges::count(members_, process.pid, &ProcessStat::pid) > 0) return;
  if (!members_.empty()) crashes_.follow(process.pid);
  members_.push_back(process);
  ++processes_seen_;
}

// The count rises when the kernel sends its signal, and a large process takes a while to die.
bool ProcessFamily::claims_kill(bool has_victim) {
  constexpr Duration longest_death = std::chrono::seconds(5);
  if (const std::int64_t kills = count_kills_on_host(); std::exchange(kills_on_host_, kills) != kills)
    unclaimed_until_ = monotonic_now() + longest_death;
  return has_victim && std::exchange(unclaimed_until_, {}) > monotonic_now();
}

void ProcessFamily::update(std::int64_t age_ms) {
  std::vector<pid_t> gone;
  for (ProcessStat& member : members_) {
    const std::optional<ProcessStat> now = read_again(member);
    if (now && !now->is_dead) member = *now;
    if (now && now->is_dead) crashes_.note_zombies({&*now, 1});
    if (!now || now->is_dead) gone.push_back(member.pid);
  }
  if (oldest_ && std::ranges::count(gone, oldest_->pid) > 0) return;
  std::erase_if(members_, [&](const ProcessStat& each) { return std::ranges::count(gone, each.pid) > 0; });
  const bool may_be_killed =
      std::ranges::any_of(gone, [&](pid_t pid) { return crashes_.may_have_died_of(pid, SIGKILL); });
  if (claims_kill(may_be_killed)) {
    ++memory_kills_;
    last_memory_kill_ms_ = age_ms;
  }
  for (const pid_t pid : gone) crashes_.note_gone(pid);
  crashes_.tend(age_ms);
  const bool gains_members = plan_.selector != Selector::pid && plan_.selector != Selector::pidfile;
  if (!oldest_ || (gains_members && monotonic_now() >= next_search_)) {
    next_search_ = monotonic_now() + time_between_searches;
    const std::size_t before = members_.size();
    for (const ProcessStat& process : find_processes(plan_)) admit(process);
    if (members_.size() != before) descendants_.forget_strangers();
  }
  std::set<pid_t> pids;
  for (const ProcessStat& member : members_) pids.insert(member.pid);
  descendants_.set_ancestors(pids);
  for (const ProcessStat& process : descendants_.find()) admit(process);
}

void ProcessFamily::follow_workers(const std::function<std::string(const ProcessStat&)>& name_of) {
  if (oldest_) crashes_.see_alive(members_, oldest_->pid, name_of);
}

// Only its parent is told. But a zombie shows it, and from Linux 6.15 the kernel keeps it.
std::optional<int> ProcessFamily::exit_status() const {
  const std::optional<ProcessStat> zombie = read_again(*oldest_);
  return zombie && may_read_oldest_ ? zombie->wait_status : wait_status_of(oldest_handle_);
}

std::optional<ProcessEnd> ProcessFamily::end() {
  if (!oldest_) return ProcessEnd{.cause = "is not running"};
  if (const std::optional<ProcessStat> now = read_again(*oldest_); now && !now->is_dead) return std::nullopt;
  const std::optional<int> status = exit_status();
  const int signal = status && WIFSIGNALED(*status) ? WTERMSIG(*status) : 0;
  // A service manager stops the rest of a unit when the kernel has killed any of its processes.
  const auto was_killed = [&](const ProcessStat& each) {
    return each.pid == oldest_->pid ? !status || signal == SIGKILL
                                    : !read_again(each) && crashes_.may_have_died_of(each.pid, SIGKILL);
  };
  if (claims_kill(std::ranges::any_of(members_, was_killed)))
    return ProcessEnd{EndKind::memory_limit, "was killed by the kernel for want of memory"};
  has_exited_cleanly_ = status == 0;
  if (!status) return ProcessEnd{.cause = "has gone, and how it ended is not known"};
  // No pipeline ends a service.
  if (!is_failed_exit(*status) && signal != SIGPIPE) return ProcessEnd{.cause = describe_exit(*status)};
  return ProcessEnd{.kind = EndKind::crash,
                    .cause = describe_exit(*status),
                    .scene = {.signal = signal != 0 ? signal_name(signal) : ""}};
}

void ProcessFamily::describe(ProgramState& state) const {
  state.processes = std::ssize(members_);
  state.processes_seen = processes_seen_;
  crashes_.describe(state);
  state.first_name = oldest_ ? printable(oldest_->name) : "";
  state.earlier_age_ms = earlier_age_ / std::chrono::milliseconds(1);
  state.memory_kills = memory_kills_;
  state.last_memory_kill_ms = last_memory_kill_ms_;
  state.has_exited_cleanly = has_exited_cleanly_;
}

}  // namespace heapsoak
