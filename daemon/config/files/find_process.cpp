#include "config/files/find_process.hpp"

#include <regex.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "allocators/list.hpp"
#include "base/cgroups.hpp"
#include "base/error.hpp"
#include "base/living_thread.hpp"
#include "base/proc.hpp"
#include "base/text.hpp"
#include "config/allocator_settings.hpp"
#include "config/files/container_engine.hpp"
#include "config/files/find_allocator.hpp"
#include "config/files/find_services.hpp"
#include "config/files/module_symbols.hpp"
#include "tabular/decode.hpp"

namespace heapsoak {
namespace {

using Pids = std::vector<pid_t>;

std::string file_of_process(pid_t pid, const char* name) {
  try {
    return read_file(fmt::format("/proc/{}/{}", pid, name), gib);
  } catch (const Error&) {
    return "";
  }
}

class Pattern {
 public:
  explicit Pattern(const std::string& text) {
    const int error = ::regcomp(&compiled_, text.c_str(), REG_EXTENDED | REG_NOSUB);
    if (error == 0) return;
    std::array<char, 200> cause{};
    ::regerror(error, &compiled_, cause.data(), cause.size());
    fail("'{}' is no regular expression: {}", text, lowercase(cause.data()));
  }
  Pattern(const Pattern&) = delete;
  ~Pattern() { ::regfree(&compiled_); }

  bool is_in(const std::string& text) const {
    return ::regexec(&compiled_, text.c_str(), 0, nullptr, 0) == 0;
  }

 private:
  regex_t compiled_{};
};

Pids matching(const std::string& text) {
  constexpr std::size_t most_matched_bytes = 4096;
  const Pattern pattern(text);
  Pids pids = list_processes();
  for (auto own = read_process_stat(::getpid()); own; own = read_process_stat(own->parent))
    std::erase(pids, own->pid);
  std::erase_if(pids, [&](pid_t pid) {
    std::string line = file_of_process(pid, "cmdline");
    if (line.empty()) line = file_of_process(living_thread_of(pid), "cmdline");
    line.resize(std::min(line.size(), most_matched_bytes));
    std::ranges::replace(line, '\0', ' ');
    // Another heapsoak, or a `sudo` or `timeout` before one, may have been given the same pattern.
    return line.empty() || !pattern.is_in(std::string(trim(line))) ||
           line.find(text, line.find("--match")) != std::string::npos ||
           file_of_process(pid, "comm").starts_with("heapsoak") ||
           std::ranges::count(split(file_of_process(pid, "environ"), '\0'),
                              fmt::format("{}=1", load_variable)) > 0;
  });
  return pids;
}

// systemd names a unit's cgroup after it, so there is no need to ask.
Pids in_unit(const std::string& name) {
  Pids pids = list_processes();
  std::erase_if(pids, [&](pid_t pid) {
    const std::string paths = file_of_process(pid, "cgroup");
    return paths.find("/" + name + "\n") == std::string::npos &&
           paths.find("/" + name + "/") == std::string::npos;
  });
  return pids;
}

void add_members(const fs::path& cgroup, Pids& pids) {
  for (const std::string& line : split(try_read_file(cgroup / "cgroup.procs").value_or(""), '\n'))
    pids.push_back(std::atoi(line.c_str()));
  std::error_code gone;
  for (fs::directory_iterator entry(cgroup, gone); !gone && entry != fs::directory_iterator();
       entry.increment(gone)) {
    if (std::error_code ignored; entry->is_directory(ignored) && !entry->is_symlink(ignored))
      add_members(entry->path(), pids);
  }
}

Pids in_cgroup(const fs::path& path) {
  Pids pids;
  for (const fs::path& folder : folders_of_cgroup(path)) {
    if (pids.empty()) add_members(folder, pids);
    std::erase(pids, 0);
  }
  return pids;
}

// A file that is older than the process is left from another that had its id.
Pids in_pidfile(const fs::path& file) {
  constexpr Duration slack = std::chrono::seconds(2);
  struct stat written {};
  if (::stat(file.c_str(), &written) != 0 || !S_ISREG(written.st_mode)) return {};
  const auto process = read_process_stat(std::atoi(decode_text(try_read_file(file).value_or("")).c_str()));
  const auto age_of_file =
      std::chrono::system_clock::now() - std::chrono::system_clock::from_time_t(written.st_mtime);
  return process && age_of_file < age_of_process(*process) + slack ? Pids{process->pid} : Pids{};
}

Pids selected_by(const ProcessPlan& process) {
  switch (process.selector) {
    case Selector::pid:
      return {std::stoi(process.text)};
    case Selector::pidfile:
      return in_pidfile(process.text);
    case Selector::unit:
      return in_unit(process.text);
    case Selector::cgroup:
      return process.service.empty() ? in_cgroup(process.text) : processes_of_service(process.text);
    case Selector::container:
      return selected_by(present_life_of(process));
    default:
      return matching(process.text);
  }
}

Settings allocator_settings_of(pid_t pid) {
  Settings settings;
  std::string* last = nullptr;
  for (const std::string& entry : split(file_of_process(pid, "environ"), '\0')) {
    const std::string name = entry.substr(0, entry.find('='));
    // glibc before 2.39 cuts its list of tunables into pieces, where it lies.
    if (last != nullptr && name.starts_with("glibc.")) {
      *last += ':' + printable(entry);
    } else {
      last = name != entry && is_allocator_setting(name)
                 ? &(settings[printable(name)] = printable(entry.substr(name.size() + 1)))
                 : nullptr;
    }
  }
  return settings;
}

}  // namespace

ProcessPlan present_life_of(ProcessPlan container) {
  std::optional<RunningContainer> running;
  try {
    running = ContainerEngine::find().running(container.text, std::chrono::seconds(15));
  } catch (const Error&) {
    // An engine is down while it is upgraded.
    running.reset();
  }
  container.selector = Selector::pid;
  container.text = running ? std::to_string(running->first_process) : "0";
  container.start_ticks = 0;
  if (!running) return container;
  // What `exec` starts in it is no descendant of its first process.
  for (const fs::path& folder : Cgroups::of_this_system().of_process(container.text, "memory")) {
    if (folder.filename().native().find(running->id) == std::string::npos) continue;
    container.selector = Selector::cgroup;
    container.text = folder;
    break;
  }
  return container;
}

void check_pattern(const std::string& pattern) { const Pattern compiled(pattern); }

std::vector<ProcessStat> find_processes(const ProcessPlan& process) {
  std::vector<ProcessStat> found;
  for (const pid_t pid : selected_by(process)) {
    const std::optional<ProcessStat> stat = read_process_stat(pid);
    const bool is_another = stat && process.selector == Selector::pid && process.start_ticks != 0 &&
                            stat->start_ticks != process.start_ticks;
    if (stat && !stat->is_dead && !stat->is_of_kernel && !is_another && pid != ::getpid())
      found.push_back(*stat);
  }
  std::ranges::stable_sort(found, {}, &ProcessStat::start_ticks);
  return found;
}

pid_t largest_of_family(const std::vector<ProcessStat>& processes, bool with_descendants) {
  std::set<pid_t> family;
  for (const ProcessStat& each : processes) family.insert(each.pid);
  for (const ProcessStat& each : with_descendants ? Descendants(family).find() : processes) {
    if (each.pid != ::getpid()) family.insert(each.pid);
  }
  return std::ranges::max(family, {}, [](pid_t pid) {
    return parse_memory_status(file_of_process(living_thread_of(pid), "status"))
        .value_or(MemoryStatus{})
        .anonymous;
  });
}

fs::path program_of(pid_t pid) {
  constexpr std::string_view replaced = " (deleted)";
  std::error_code refused;
  const std::string path = fs::read_symlink(fmt::format("/proc/{}/exe", living_thread_of(pid)), refused);
  return printable(path.substr(0, path.size() - (path.ends_with(replaced) ? replaced.size() : 0)));
}

const KnownAllocator* built_in_allocator_of(pid_t thread) {
  constexpr std::size_t most_remembered_files = 4096;
  static std::map<std::tuple<dev_t, ino_t, time_t>, const KnownAllocator*> known;
  const std::string program = fmt::format("/proc/{}/exe", thread);
  struct stat file {};
  if (::stat(program.c_str(), &file) != 0) return nullptr;
  if (known.size() == most_remembered_files) known.clear();
  const auto [entry, is_new] = known.try_emplace({file.st_dev, file.st_ino, file.st_ctime});
  if (is_new) entry->second = allocator_built_into(program);
  return entry->second;
}

AllocatorPlan allocator_of_process(pid_t pid) {
  const pid_t thread = living_thread_of(pid);
  const std::string map = file_of_process(thread, "maps");
  if (map.empty()) return {.name = "unknown"};
  const auto maps = [&](std::string_view library) {
    return !library.empty() &&
           map.find(fmt::format("/{}", library.substr(0, library.find(".so") + 3))) != std::string::npos;
  };
  std::string name = (maps("libc.so") || map.find("/libc-2.") != std::string::npos) &&
                             !defines_malloc(fmt::format("/proc/{}/exe", thread))
                         ? "glibc"
                         : "";
  for (const KnownAllocator* known : known_allocators) {
    if (std::ranges::any_of(known->libraries, maps)) name = known->name;
  }
  if (const KnownAllocator* own = built_in_allocator_of(thread)) name = own->name;
  return {.name = name.empty() ? "other" : name, .base = name, .env = allocator_settings_of(thread)};
}

}  // namespace heapsoak
