#include "base/descendants.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <map>
#include <thread>
#include <utility>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace heapsoak {
namespace {

template <typename Number>
Number number_at_start(std::string_view text) {
  Number number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace

std::vector<pid_t> list_processes() {
  std::vector<pid_t> pids;
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (const auto pid = number_at_start<pid_t>(entry->path().filename().native()); pid > 0)
      pids.push_back(pid);
  }
  return pids;
}

std::optional<ProcessStat> parse_process_stat(std::string_view text) {
  // The second field is a name that may hold anything.
  const std::size_t name_end = text.rfind(") ");
  if (name_end == std::string_view::npos) return std::nullopt;
  const std::vector<std::string> fields = split(text.substr(name_end + 2), ' ');
  // Numbered as in proc(5).
  const auto field = [&](std::size_t number) { return number_at_start<std::int64_t>(fields[number - 3]); };
  if (fields.size() < 20) return std::nullopt;
  constexpr std::int64_t flag_of_kernels_thread = 0x200000;
  return ProcessStat{
      .pid = number_at_start<pid_t>(text),
      .parent = static_cast<pid_t>(field(4)),
      .is_dead = (fields[0] == "Z" || fields[0] == "X") && field(20) <= 1,
      .is_stopped = fields[0] == "T",
      .minor_faults = field(10),
      .major_faults = field(12),
      .start_ticks = static_cast<std::uint64_t>(field(22)),
      .threads = field(20),
      .reaped_cpu_ticks = field(16) + field(17),
      .name = printable(text.substr(0, name_end).substr(std::min(text.find('(') + 1, name_end))),
      .is_of_kernel = (field(9) & flag_of_kernels_thread) != 0,
      .wait_status = fields.size() >= 50 ? std::optional(static_cast<int>(field(52))) : std::nullopt};
}

std::optional<ProcessStat> read_process_stat(pid_t pid) {
  return parse_process_stat(try_read_file(fmt::format("/proc/{}/stat", pid)).value_or(""));
}

Duration age_of_process(const ProcessStat& process) {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return std::chrono::seconds(now.tv_sec) + Duration(now.tv_nsec) -
         from_seconds(static_cast<double>(process.start_ticks) / static_cast<double>(::sysconf(_SC_CLK_TCK)));
}

std::optional<std::vector<ProcessStat>> children_of_process(pid_t pid) {
  std::optional<std::vector<ProcessStat>> children;
  std::error_code gone;
  for (fs::directory_iterator task(fmt::format("/proc/{}/task", pid), gone);
       !gone && task != fs::directory_iterator(); task.increment(gone)) {
    const std::optional<std::string> listed = try_read_file(task->path() / "children");
    if (listed && !children) children.emplace();
    for (const std::string& word : split(listed.value_or(""), ' ')) {
      if (const auto child = word.empty() ? std::nullopt : read_process_stat(number_at_start<pid_t>(word)))
        children->push_back(*child);
    }
  }
  return children;
}

std::vector<ProcessStat> Descendants::find() { return find_among(list_processes()); }

std::vector<ProcessStat> Descendants::find_often() {
  const std::string load = try_read_file("/proc/loadavg").value_or("");
  const std::string newest = load.substr(load.rfind(' ') + 1);
  if (std::exchange(newest_task_, newest) != newest) listings_since_newest_task_ = 0;
  // A task has its number a little before it is listed, and a container may be shown a stale number.
  if (listings_since_newest_task_ < 2 || monotonic_now() - listed_at_ > std::chrono::milliseconds(300)) {
    listed_ = list_processes();
    listed_at_ = monotonic_now();
    listings_since_newest_task_ = std::min(listings_since_newest_task_ + 1, 2);
  }
  return find_among(listed_);
}

std::vector<ProcessStat> Descendants::find_among(const std::vector<pid_t>& listed) {
  zombies_.clear();
  std::set<pid_t> strangers{0};
  std::map<pid_t, ProcessStat> unsorted;
  for (const pid_t pid : listed) {
    if (ancestors_.contains(pid)) continue;
    if (strangers_.contains(pid)) {
      strangers.insert(pid);
    } else if (const auto stat = read_process_stat(pid)) {
      unsorted[pid] = *stat;
    }
  }
  std::set<pid_t> family = ancestors_;
  std::vector<ProcessStat> found;
  const auto sort_out = [&](const std::pair<const pid_t, ProcessStat>& entry) {
    const ProcessStat& stat = entry.second;
    if (strangers.contains(stat.parent)) return strangers.insert(stat.pid).second;
    if (!family.contains(stat.parent)) return false;
    (stat.is_dead ? zombies_ : found).push_back(stat);
    return family.insert(stat.pid).second;
  };
  // One whose parent died meanwhile is left, and has its new parent next time.
  while (std::erase_if(unsorted, sort_out) > 0) continue;
  strangers_ = std::move(strangers);
  std::ranges::stable_sort(found, {}, &ProcessStat::start_ticks);
  return found;
}

void signal_descendants(pid_t ancestor, int signal) {
  for (const ProcessStat& process : Descendants(ancestor).find()) ::kill(process.pid, signal);
}

void kill_own_descendants() {
  // One that has become another user, or is stuck in the kernel, cannot be killed.
  const Duration give_up = monotonic_now() + std::chrono::seconds(10);
  while (monotonic_now() < give_up) {
    const pid_t reaped = ::waitpid(-1, nullptr, WNOHANG | __WALL);
    if (reaped < 0) return;
    if (reaped > 0) continue;
    signal_descendants(::getpid(), SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace heapsoak
