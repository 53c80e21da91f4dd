#include "inspect/census.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <numeric>

#include "base/cgroups.hpp"
#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/living_thread.hpp"
#include "base/text.hpp"
#include "inspect/process_limits.hpp"

namespace heapsoak {
namespace {

bool is_heapsoaks(std::string_view path) { return path.starts_with("/memfd:heapsoak-"); }

// Temporary names differ in a run of digits.
std::string without_serial_numbers(std::string_view name) {
  if (name.ends_with(" (deleted)")) name.remove_suffix(std::string_view(" (deleted)").size());
  std::string plain;
  while (!name.empty()) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
    plain += digits >= 3 ? "*" : name.substr(0, std::max<std::size_t>(digits, 1));
    name.remove_prefix(std::max<std::size_t>(digits, 1));
  }
  return printable(plain);
}

std::string sort_of_file(std::string_view path) {
  if (path.starts_with("/memfd:")) return "memfd files named " + without_serial_numbers(path.substr(7));
  if (path.starts_with("/SYSV")) return "System V segments";
  if (path.starts_with("/dev/zero") || path.starts_with('[')) return "shared anonymous mappings";
  return "files in " + without_serial_numbers(fs::path(path).parent_path().native());
}

std::string sort_of_descriptor(std::string_view target, std::int64_t times_open) {
  const bool is_opened_again = times_open > 2 && target.starts_with('/') && !target.starts_with("/memfd:");
  if (is_opened_again || (target.starts_with("/dev/") && !target.starts_with("/dev/shm/")))
    return "descriptors of " + printable(target);
  if (target.starts_with('/')) return sort_of_file(target);
  // As "socket:[123]", or "anon_inode:[eventfd]".
  if (!target.starts_with("anon_inode:")) return std::string(target.substr(0, target.find(':'))) + "s";
  std::string name(target.substr(target.find(':') + 1));
  std::erase_if(name, [](char letter) { return letter == '[' || letter == ']'; });
  return name + " descriptors";
}

std::string sort_of_area(const MemoryArea& area) {
  if (area.kind == AreaKind::shared) return sort_of_file(area.name);
  if (area.kind == AreaKind::file) return "mappings of " + without_serial_numbers(area.name);
  // Guards would otherwise draw level with the stacks above them.
  return std::string(area.kind == AreaKind::stack ? PileUp::thread_stacks
                     : area.permissions == "---p" ? ""
                                                  : PileUp::anonymous_mappings);
}

struct MemoryFile {
  std::pair<dev_t, ino_t> id;
  std::int64_t size = 0;
  std::int64_t filled_bytes = 0;
  bool has_name = true;
};

// A file server that does not answer must not hold up the look.
std::optional<MemoryFile> memory_file_at(const fs::path& path) {
  struct statx file {};
  if (::statx(AT_FDCWD, path.c_str(), AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &file) != 0) return std::nullopt;
  const dev_t device = makedev(file.stx_dev_major, file.stx_dev_minor);
  if (!S_ISREG(file.stx_mode) || !is_memory_device(device)) return std::nullopt;
  return MemoryFile{{device, file.stx_ino},
                    static_cast<std::int64_t>(file.stx_size),
                    static_cast<std::int64_t>(file.stx_blocks) * 512,
                    file.stx_nlink > 0};
}

Figure setting_in(const fs::path& file) {
  const std::int64_t number = std::atoll(try_read_file(file).value_or("").c_str());
  return number > 0 ? Figure(number) : Figure();
}

Figure lower_of(Figure one, Figure other) { return !one || (other && *other < *one) ? other : one; }

Figure read_limit_on_tasks(pid_t pid) {
  static const Figure kernels =
      lower_of(setting_in("/proc/sys/kernel/threads-max"), setting_in("/proc/sys/kernel/pid_max"));
  Figure limit = lower_of(kernels, soft_limit_of(pid, "Max processes"));
  for (const fs::path& cgroup :
       Cgroups::of_this_system().of_process(std::to_string(living_thread_of(pid)), "pids"))
    limit = lower_of(limit, setting_in(cgroup / "pids.max"));
  return limit;
}

// It takes several files, and seldom changes.
Figure limit_on_tasks(pid_t pid) {
  static std::tuple<pid_t, Duration, Figure> latest;
  auto& [of_process, read_at, limit] = latest;
  if (pid != of_process || monotonic_now() - read_at > std::chrono::milliseconds(500))
    latest = {pid, monotonic_now(), read_limit_on_tasks(pid)};
  return limit;
}

std::int64_t sum_of_tally(const Census::Tally& tally) {
  return std::accumulate(tally.begin(), tally.end(), std::int64_t{0},
                         [](std::int64_t sum, const auto& each) { return sum + each.second; });
}

PileUp largest_gain(const Census::Tally& before, const Census::Tally& now) {
  PileUp largest;
  for (const auto& [what, count] : now) {
    const std::int64_t gain = count - (before.contains(what) ? before.at(what) : 0);
    if (gain > largest.gain && !what.empty()) largest = {what, gain};
  }
  return largest;
}

}  // namespace

void Census::Count::note_use(std::int64_t in_one_process, Figure its_limit) {
  if (used && limit && its_limit && *its_limit - in_one_process >= *limit - *used) return;
  used = in_one_process;
  limit = its_limit;
}

bool Census::is_memory_file(const fs::path& path) { return memory_file_at(path).has_value(); }

bool Census::add_closed_file(const fs::path& path, const std::string& shown_as, std::int64_t weight) {
  const std::optional<MemoryFile> file = memory_file_at(path);
  if (!file) return false;
  const auto [entry, is_new] = shared_files_.try_emplace(file->id);
  if (is_new) entry->second = {sort_of_file(shown_as), 0, weight * file->size, weight * file->filled_bytes};
  return true;
}

void Census::add_detached_segment(ino_t id, std::int64_t size, std::int64_t filled_bytes) {
  shared_files_[{0, id}] = {sort_of_file("/SYSV"), 0, size, filled_bytes};
}

Figure Census::add_descriptors(pid_t pid, std::string_view heap_file) {
  Count& count = counts_["descriptors"];
  std::int64_t open = 0;
  std::map<std::string, std::int64_t> times_open;
  std::error_code error;
  for (fs::directory_iterator entry(fmt::format("/proc/{}/fd", pid), error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    std::error_code closed;
    const std::string target = fs::read_symlink(entry->path(), closed);
    if (closed) continue;
    ++open;
    ++times_open[target];
    const bool is_left_out = is_heapsoaks(target) || (!heap_file.empty() && target.starts_with(heap_file));
    const std::optional<MemoryFile> file =
        target.starts_with('/') && !is_left_out ? memory_file_at(entry->path()) : std::nullopt;
    if (!file) continue;
    SharedFile& shared = shared_files_[file->id];
    shared = {sort_of_file(target), shared.mapped_bytes, file->size, file->filled_bytes, file->has_name};
  }
  for (const auto& [target, times] : times_open) count.tally[sort_of_descriptor(target, times)] += times;
  count.is_partial = count.is_partial || error == std::errc::permission_denied;
  count.note_use(open, soft_limit_of(pid, "Max open files"));
  return error ? Figure() : Figure(open);
}

Figure Census::add_holdings(pid_t pid, std::span<const MemoryArea> areas, std::string_view heap_file) {
  static const Figure most_mappings = setting_in("/proc/sys/vm/max_map_count");
  Count& count = counts_["mappings"];
  count.is_partial = count.is_partial || areas.empty();
  count.note_use(std::ssize(areas), most_mappings);
  std::map<FileId, std::int64_t> mapped_bytes;
  for (const MemoryArea& area : areas) {
    ++count.tally[sort_of_area(area)];
    if (area.kind != AreaKind::shared || is_heapsoaks(area.name)) continue;
    SharedFile& shared = shared_files_[{area.device, area.inode}];
    shared.sort = sort_of_file(area.name);
    shared.mapped_bytes =
        std::max(shared.mapped_bytes, mapped_bytes[{area.device, area.inode}] += area.size());
  }
  return add_descriptors(pid, heap_file);
}

void Census::add_threads(const ProcessStat& process) {
  Count& count = counts_["threads"];
  count.tally["threads of " + process.name] += process.threads;
  if (!count.limit) count.limit = limit_on_tasks(process.pid);
}

void Census::add_process(const ProcessStat& process) {
  ++counts_["processes"]
        .tally[std::string(process.is_dead ? PileUp::zombies : "processes of ") + process.name];
}

void Census::fill_counts(Sample& sample) const {
  for (const FigureColumn& resource : resources) {
    const auto count = counts_.find(resource.name);
    if (count != counts_.end() && !count->second.is_partial)
      sample.*resource.member = sum_of_tally(count->second.tally);
  }
}

void Census::fill(Sample& sample) const {
  fill_counts(sample);
  if (!sample.descriptors || !sample.mappings) return;
  sample.unmapped_shared_bytes = sample.shared_capacity_bytes = 0;
  for (const auto& [id, file] : shared_files_) {
    if (file.mapped_bytes == 0)
      sample.unmapped_shared_bytes = *sample.unmapped_shared_bytes + file.filled_bytes;
    sample.shared_capacity_bytes = *sample.shared_capacity_bytes + std::max(file.mapped_bytes, file.size);
  }
}

std::int64_t Census::nameless_unmapped_bytes() const {
  std::int64_t bytes = 0;
  for (const auto& [id, file] : shared_files_)
    bytes += file.mapped_bytes == 0 && !file.has_name ? file.filled_bytes : 0;
  return bytes;
}

void HoldingsTracker::add(std::int64_t age, const Census& census) {
  Tallies now;
  for (const auto& [name, count] : census.counts_) now[name] = count.tally;
  for (const auto& [id, file] : census.shared_files_)
    now["shared"][file.sort] += std::max(file.mapped_bytes, file.size);
  if (earlier_.empty() || age > 2 * earlier_.back().first) earlier_.emplace_back(age, now);
  if (earlier_.size() > 2) earlier_.pop_front();
  Tallies& before = earlier_.front().second;
  holdings_.shared_memory = largest_gain(before["shared"], now["shared"]);
  for (const auto& [name, count] : census.counts_)
    holdings_.resources[std::string(name)] = {count.limit, count.used, largest_gain(before[name], now[name])};
  // Threads and processes draw on one limit. What other programs take of it is not known.
  for (const char* name : {"threads", "processes"}) {
    holdings_.resources[name].used = std::max(sum_of_tally(now["threads"]), sum_of_tally(now["processes"]));
    holdings_.resources[name].limit = holdings_.resources["threads"].limit;
  }
}

}  // namespace heapsoak
