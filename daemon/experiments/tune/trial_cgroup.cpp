#include "experiments/tune/trial_cgroup.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/proc.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace heapsoak::tune {
namespace {

constexpr std::string_view cgroup_prefix = "heapsoak-trial-";

std::string text_of(const fs::path& file) { return try_read_file(file).value_or(""); }

std::optional<std::int64_t> counter_in(std::string_view lines, std::string_view name) {
  for (const std::string& line : split(lines, '\n')) {
    if (line.starts_with(fmt::format("{} ", name))) return std::atoll(line.c_str() + name.size());
  }
  return std::nullopt;
}

bool set_control(const fs::path& file, std::string_view value) {
  const Descriptor control(::open(file.c_str(), O_WRONLY | O_CLOEXEC));
  return control && write_all(control.get(), value);
}

// Its maker holds this for as long as it lives.
Descriptor lock_of(const fs::path& folder) {
  Descriptor lock(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return lock && ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(lock) : Descriptor();
}

// Of runs that were killed together with their removers. The kernel refuses one that still has a process.
void remove_abandoned_cgroups(const fs::path& place) {
  std::error_code gone;
  for (fs::directory_iterator entry(place, gone); !gone && entry != fs::directory_iterator();
       entry.increment(gone)) {
    if (entry->path().filename().native().starts_with(cgroup_prefix) && lock_of(entry->path()))
      ::rmdir(entry->path().c_str());
  }
}

// In a fork. It waits for the other end of `lifeline` to close, and then for the program to have gone.
[[noreturn]] void remove_at_the_end(const char* folder, int lifeline) {
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  ::setsid();
  ::prctl(PR_SET_NAME, "heapsoak-cgroup");
  ::dup2(lifeline, STDIN_FILENO);
  ::closefrom(STDIN_FILENO + 1);
  for (char nothing = 0; ::read(STDIN_FILENO, &nothing, 1) > 0;) continue;
  for (int tenths = 0; tenths < 3000 && ::rmdir(folder) != 0 && errno == EBUSY; ++tenths) ::usleep(100'000);
  ::_exit(0);
}

}  // namespace

std::variant<fs::path, std::string> place_for_cgroups(const Cgroups& cgroups) {
  const Cgroups::Folders folders = cgroups.of_process("self", "memory");
  if (folders.empty()) return std::string("its own cgroup is out of its sight");
  const fs::path& own = folders.back();
  const auto gives_memory = [](const fs::path& folder) {
    return std::ranges::count(split(trim(text_of(folder / "cgroup.subtree_control")), ' '), "memory") > 0;
  };
  if (fs::exists(own / "memory.limit_in_bytes") || gives_memory(own)) return own;
  // In version 2, one that has processes can give its children no controller, so the new one stands beside
  // it.
  if (folders.size() < 2 || !gives_memory(own.parent_path()))
    return std::string("no cgroup in its sight hands down the memory controller");
  for (const char* limit : {"memory.max", "memory.high", "cpu.max"}) {
    if (const std::string text = text_of(own / limit); !text.empty() && !text.starts_with("max"))
      return fmt::format("a new one would escape the {} of its own", limit);
  }
  return own.parent_path();
}

std::int64_t droppable_bytes_in(std::string_view statistics) {
  const auto either = [&](std::string_view first, std::string_view second) {
    return counter_in(statistics, first).value_or(counter_in(statistics, second).value_or(0));
  };
  const std::int64_t files =
      std::max<std::int64_t>(0, either("total_cache", "file") - either("total_shmem", "shmem"));
  if (!counter_in(statistics, "inactive_file")) return files;
  // Locked pages are on neither list, and nor are a few that have just come.
  return std::min(files, std::max(files - either("total_unevictable", "unevictable"),
                                  either("total_active_file", "active_file") +
                                      either("total_inactive_file", "inactive_file")));
}

TrialCgroup::TrialCgroup(const fs::path& place, std::optional<double> limit_bytes)
    : folder_(place / fmt::format("{}{}-{}", cgroup_prefix, ::getpid(), monotonic_now().count())) {
  // Nobody may take the new one for abandoned before it is locked.
  const Descriptor turn(::open(place.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (::flock(turn.get(), LOCK_EX | LOCK_NB) == 0) remove_abandoned_cgroups(place);
  ::flock(turn.get(), LOCK_SH);
  Pipe lifeline;
  remover_ = ::fork();
  if (remover_ < 0) fail_errno("cannot start a process");
  if (remover_ == 0) remove_at_the_end(folder_.c_str(), lifeline.read.get());
  lifeline_ = std::move(lifeline.write);
  try {
    if (::mkdir(folder_.c_str(), 0755) != 0) fail_errno("it may not write to {}", place.string());
    lock_ = lock_of(folder_);
    is_version_2_ = fs::exists(folder_ / "memory.current");
    set_control(folder_ / (is_version_2_ ? "memory.swap.max" : "memory.swappiness"), "0");
    // Version 1 counts the buffers of TCP apart, and only once they have a limit.
    set_control(folder_ / "memory.kmem.tcp.limit_in_bytes", std::to_string(gib * gib));
    const fs::path limit = folder_ / (is_version_2_ ? "memory.max" : "memory.limit_in_bytes");
    if (limit_bytes && !set_control(limit, fmt::format("{:.0f}", *limit_bytes)))
      fail_errno("it may not set {}", limit.string());
  } catch (const Error&) {
    remove();
    throw;
  }
}

TrialCgroup::~TrialCgroup() { remove(); }

void TrialCgroup::remove() {
  const bool is_gone = ::rmdir(folder_.c_str()) == 0 || errno != EBUSY;
  lifeline_ = {};
  // Otherwise the loop reaps it.
  if (is_gone) ::waitpid(remover_, nullptr, 0);
}

void TrialCgroup::look_for_pages_of_others(std::int64_t unmapped_shared_bytes) {
  constexpr int time_per_looking_time = 30;
  const Duration start = monotonic_now();
  if (start < next_look_at_pages_) return;
  const std::string before = text_of(folder_ / "memory.stat");
  std::int64_t shared = unmapped_shared_bytes;
  std::int64_t locked = 0;
  for (const std::string& pid : split(trim(text_of(folder_ / "cgroup.procs")), '\n')) {
    const std::string sums = pid.empty() ? "" : text_of(fmt::format("/proc/{}/smaps_rollup", pid));
    shared += proc_bytes(sums, "Pss_Shmem").value_or(0);
    locked += proc_bytes(sums, "Locked").value_or(0);
  }
  const std::string after = text_of(folder_ / "memory.stat");
  const auto beyond = [&](std::int64_t bytes, std::string_view counter) {
    return bytes - std::max(counter_in(before, counter), counter_in(after, counter)).value_or(0);
  };
  // A locked segment is in both.
  charged_elsewhere_ = std::max({charged_elsewhere_, beyond(shared, "shmem"), beyond(locked, "unevictable")});
  next_look_at_pages_ = start + std::max<Duration>(std::chrono::milliseconds(200),
                                                   time_per_looking_time * (monotonic_now() - start));
}

std::int64_t TrialCgroup::look() {
  // The cache may grow or shrink between two reads.
  const std::int64_t before = droppable_bytes_in(text_of(folder_ / "memory.stat"));
  const std::int64_t all =
      std::atoll(text_of(folder_ / (is_version_2_ ? "memory.current" : "memory.usage_in_bytes")).c_str());
  const std::int64_t droppable = std::max(before, droppable_bytes_in(text_of(folder_ / "memory.stat")));
  most_droppable_ = std::max(most_droppable_, droppable);
  const std::int64_t charged = std::max<std::int64_t>(0, all - droppable) + charged_elsewhere_ +
                               std::atoll(text_of(folder_ / "memory.kmem.tcp.usage_in_bytes").c_str());
  peak_ = std::max(peak_, charged);
  return charged;
}

std::int64_t TrialCgroup::peak() {
  look();
  const std::string highest =
      text_of(folder_ / (is_version_2_ ? "memory.peak" : "memory.max_usage_in_bytes"));
  return std::max<std::int64_t>(peak_, std::atoll(highest.c_str()) - most_droppable_ + charged_elsewhere_);
}

bool TrialCgroup::has_killed() const {
  return counter_in(text_of(folder_ / (is_version_2_ ? "memory.events" : "memory.oom_control")), "oom_kill") >
         0;
}

}  // namespace heapsoak::tune
