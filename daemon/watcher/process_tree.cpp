#include "watcher/process_tree.hpp"

#include <cstring>

#include "base/cpu_time.hpp"
#include "base/error.hpp"
#include "base/namespaces.hpp"
#include "base/text.hpp"
#include "config/files/find_process.hpp"
#include "config/files/preloadable.hpp"
#include "watcher/family_sum.hpp"

namespace heapsoak {
namespace {

// Between an exec and the probe's constructor, a process has no region yet.
constexpr Duration longest_loading = std::chrono::seconds(2);

// The kernel can take pages from a process that does not run.
constexpr Duration longest_repeated_measure = std::chrono::milliseconds(500);

constexpr std::size_t most_remembered_inner_ids = 4096;

std::string name_of_process(pid_t pid) {
  return printable(trim(try_read_file(fmt::format("/proc/{}/comm", pid)).value_or("a process")));
}

}  // namespace

ProcessTree::ProcessTree(ProbeListener& listener, const KeptProcess& process, const WatchOrder& order)
    : listener_(listener),
      descendants_(process.keeper()),
      first_(process.first()),
      program_(order.command.program),
      allocator_(order.allocator),
      root_(process.container() != nullptr ? process.container()->root() : fs::path()),
      has_probe_(order.has_probe()),
      worker_ages_(new_site_tracker()),
      closed_files_(root_),
      is_introduced_(!has_probe_) {
  meet(first_);
  memory_.minor_faults = memory_.major_faults = 0;
  // It may be gone, or closed to us, before it can be looked at.
  if (const std::string cause = why_not_preloadable(program_); !cause.empty()) {
    coverage_.add(cause, 1, Duration(1));
    is_introduced_ = true;
  }
}

SiteTracker ProcessTree::new_site_tracker() const {
  SiteTracker tracker(program_);
  tracker.look_for_files_in(root_);
  return tracker;
}

pid_t ProcessTree::own_id_for(pid_t told) const {
  return root_.empty() ? told : by_inner_id_.contains(told) ? by_inner_id_.at(told) : -told;
}

void ProcessTree::note_crashes(const std::vector<probe::CrashedChild>& children) {
  for (const probe::CrashedChild& each : children)
    crashes_.note(probe::CrashedChild{own_id_for(each.pid), each.signal});
}

ProcessTree::Process& ProcessTree::meet(pid_t pid) {
  const auto [entry, is_new] = processes_.try_emplace(pid);
  segments_.note_process(pid);
  if (is_new) ++processes_seen_;
  if (is_new && !root_.empty()) {
    // The end of one is told soon after it.
    if (by_inner_id_.size() > processes_.size() + most_remembered_inner_ids)
      std::erase_if(by_inner_id_, [&](const auto& each) { return !processes_.contains(each.second); });
    by_inner_id_[inner_id_of(pid)] = pid;
  }
  if (is_new && pid != first_) crashes_.follow(pid);
  return entry->second;
}

void ProcessTree::check_allocator(const ProbedProcess& arrival) const {
  const probe::Identity& identity = arrival.region->identity;
  const std::string serving(identity.provider_path.data(),
                            ::strnlen(identity.provider_path.data(), identity.provider_path.size()));
  std::error_code missing;
  if (identity.is_bypassed || serving == allocator_ ||
      (allocator_.empty() ? identity.is_glibc : fs::equivalent(serving, allocator_, missing))) {
    return;
  }
  fail("malloc in {} is served by {}, and not by {}", name_of_process(arrival.pid),
       serving.empty() ? "an unknown library" : printable(serving),
       allocator_.empty() ? "glibc" : allocator_.string());
}

void ProcessTree::admit_arrivals() {
  for (ProbedProcess& arrival : listener_.take_arrivals()) {
    check_allocator(arrival);
    meet(arrival.pid).without_region_since.reset();
    // It may have gone before it was met.
    if (!root_.empty()) by_inner_id_[arrival.region->pid] = arrival.pid;
    counts_.admit(std::move(arrival));
    is_introduced_ = true;
  }
}

void ProcessTree::update() {
  // Whoever has sent a region by now, and is not found after that, has died.
  admit_arrivals();
  found_ = descendants_.find_often();
  oldest_first_.clear();
  for (const ProcessStat& stat : found_) {
    add_faults(memory_, std::exchange(meet(stat.pid).stat, stat), stat);
    oldest_first_.push_back(stat.pid);
  }
  const std::set<pid_t> living(oldest_first_.begin(), oldest_first_.end());
  std::vector<pid_t> dead;
  for (const auto& [pid, process] : processes_) {
    // The search misses a process at the moment when its parent dies.
    if (!living.contains(pid) && pid != first_ && memory_status_of(pid).resident <= 0) dead.push_back(pid);
  }
  // One may have made an exec during the search, and must not be met again as a stranger.
  if (!dead.empty()) admit_arrivals();
  follow_lives();
  for (const pid_t pid : dead) note_death(pid);
  note_crashes(counts_.take_crashed_children());
  for (probe::FailedChild child : counts_.take_failed_children()) {
    child.pid = own_id_for(child.pid);
    crashes_.note(child);
  }
}

void ProcessTree::follow_lives() {
  counts_.take_written_files([&](pid_t pid, const probe::WrittenFiles::Entry& file) {
    // One that has gone most likely had the working folder of the oldest.
    const bool has_gone = std::ranges::count(oldest_first_, pid) == 0 && !oldest_first_.empty();
    closed_files_.note(has_gone ? oldest_first_.front() : pid, file);
  });
  crashes_.note_zombies(descendants_.zombies());
  crashes_.see_alive(found_, first_, [&](const ProcessStat& each) { return groups_.name_of(each); });
  for (const ProcessStat& process : found_) {
    if (const probe::Region* region = counts_.region_of(process.pid);
        region != nullptr && process.pid != first_)
      worker_ages_.look(process.pid, groups_.name_of(process), age_of_process(process), *region);
  }
}

void ProcessTree::note_death(pid_t pid) {
  worker_ages_.note_end(pid, counts_.region_of(pid));
  counts_.retire(pid);
  crashes_.note_gone(pid);
  processes_.erase(pid);
}

Duration ProcessTree::cpu_time() const {
  Duration sum{};
  for (const pid_t pid : oldest_first_) {
    if (processes_.contains(pid))
      sum +=
          Duration(std::chrono::seconds(processes_.at(pid).stat.reaped_cpu_ticks)) / ::sysconf(_SC_CLK_TCK);
    sum += cpu_time_of(pid).value_or(Duration{});
  }
  return sum;
}

// Parents come first, so that a child's death meanwhile can lose shared pages, but never count them twice.
std::optional<std::vector<ProcessTree::Measured>> ProcessTree::measure_each(bool gives_up_at_death) {
  std::vector<Measured> all;
  census_ = {};
  for (const pid_t pid : oldest_first_) {
    const probe::Region* region = counts_.region_of(pid);
    const std::optional<ProcessMemory> memory =
        measure_process(pid, region, census_, has_probe_ ? &runtimes_ : nullptr);
    if (!memory && gives_up_at_death) return std::nullopt;
    if (!memory) continue;
    if (memory->is_readable && !memory->has_region) counts_.retire(pid);
    counts_.check_frees(pid, memory->mapped);
    Process& process = processes_.at(pid);
    process.anonymous = memory->anonymous_resident;
    const bool is_new = std::exchange(process.resident, memory->resident) == 0;
    // Until its exec, the child of a vfork shows its parent's memory as its own.
    if (!is_new || region != nullptr || all.empty()) all.push_back({process.stat, *memory});
  }
  closed_files_.add_to(census_);
  segments_.add_to(census_);
  return all;
}

// Empty if it is counted, and nothing if it is too early to say.
std::optional<std::string> ProcessTree::why_uncounted(pid_t pid, const ProcessMemory& memory, Duration now) {
  if (const probe::Region* region = counts_.region_of(pid)) {
    if (const KnownAllocator* own =
            region->identity.has_built_in ? nullptr : built_in_allocator_of(memory.thread))
      return fmt::format("{} has {} built in, which can be counted only by its symbols, on x86-64",
                         name_of_process(pid), own->name);
    return region->identity.is_bypassed ? name_of_process(pid) + " has an allocator built in" : "";
  }
  std::string cause = why_not_preloadable(fmt::format("/proc/{}/exe", pid));
  if (cause.empty() && pid == first_) cause = why_not_preloadable(program_);
  if (!cause.empty()) return cause;
  std::optional<Duration>& since = processes_.at(pid).without_region_since;
  if (!since) since = now;
  if (now - *since < longest_loading) return std::nullopt;
  if (!memory.is_readable)
    return name_of_process(pid) + " runs with other privileges, as a setuid program does";
  return name_of_process(pid) +
         (memory.has_region ? " cannot reach heapsoak from its sandbox" : " did not load heapsoak's probe");
}

bool ProcessTree::repeat_measure() {
  const Duration now = monotonic_now();
  // A runtime is asked for its collections by measures.
  if (!runtime_.empty() || measured_.empty() || oldest_first_ != measured_ ||
      processes_.size() != measured_.size() || now - last_measure_ > longest_repeated_measure ||
      cpu_time() != cpu_time_at_measure_)
    return false;
  groups_.repeat();
  last_repeat_ = now;
  return true;
}

void ProcessTree::measure() {
  cpu_time_at_measure_ = cpu_time();
  std::optional<std::vector<Measured>> all = measure_each(true);
  if (!all) {
    update();
    all = measure_each(false);
  }
  if (all->empty()) return;
  runtimes_.keep_only(found_);
  const Duration now = monotonic_now();
  std::int64_t largest = 0;
  Figure held;
  bool knows_held = true;
  for (const auto& [process, memory] : *all) {
    const Sample& parts = memory.figures;
    has_unreadable_ = has_unreadable_ || !memory.is_readable;
    if (memory.proportional > largest) {
      largest = memory.proportional;
      shared_bytes_ = memory.resident - memory.proportional;
      runtime_ = memory.runtime;
      heap_unread_because_ = memory.heap_unread_because;
    }
    const std::optional<std::string> cause =
        has_probe_ ? why_uncounted(process.pid, memory, now) : std::nullopt;
    if (!cause) continue;
    is_introduced_ = true;
    coverage_.add(*cause,
                  memory.proportional - parts.harness_bytes.value_or(0) - parts.code_bytes.value_or(0),
                  now - last_measure_);
    if (!cause->empty()) continue;
    knows_held = knows_held && parts.held_bytes;
    held += parts.held_bytes;
  }
  last_measure_ = now;
  measured_ = oldest_first_;
  count_tasks(census_, found_, descendants_.zombies());
  memory_ = sum_of_family(*all, census_, memory_);
  // A trial's size should be what `ps` would show, and not move with other users of its libraries.
  if (!has_probe_ && all->size() == 1) {
    memory_.resident_bytes += std::exchange(shared_bytes_, 0);
    memory_.peak_resident_bytes = std::max(*memory_.peak_resident_bytes, *memory_.resident_bytes);
  }
  memory_.held_bytes = knows_held ? held : Figure();
  groups_.take(std::move(*all));
}

std::vector<protocol::GroupSample> ProcessTree::group_samples(const Sample& whole) {
  return groups_.take_samples(whole, [&](pid_t pid) { return counts_.counts_of(pid); });
}

std::vector<std::string> ProcessTree::programs_of_regions() const {
  std::vector<std::string> names;
  for (const probe::Region* region : counts_.regions())
    names.push_back(groups_.group_name_of(own_id_for(region->pid)));
  return names;
}

bool ProcessTree::is_mostly_counted() const {
  ProgramState state;
  coverage_.describe(state);
  return state.uncounted_because.empty();
}

Sample ProcessTree::cheap_figures() const {
  Sample sample{.minor_faults = memory_.minor_faults, .major_faults = memory_.major_faults};
  std::int64_t resident = memory_.resident_bytes.value_or(0);
  for (const auto& [pid, process] : processes_) {
    if (process.resident != 0) resident += memory_status_of(pid).anonymous - process.anonymous;
  }
  // A process that has come or gone since may share any part of its size.
  if (oldest_first_ == measured_) sample.resident_bytes = std::max<std::int64_t>(0, resident);
  sample.peak_resident_bytes =
      std::max(sample.resident_bytes.value_or(0), memory_.peak_resident_bytes.value_or(0));
  Census census;
  count_tasks(census, found_, descendants_.zombies());
  census.fill(sample);
  return sample;
}

std::int64_t ProcessTree::estimate_resident(Newcomers newcomers) const {
  std::int64_t estimate = memory_.resident_bytes.value_or(0);
  for (const auto& [pid, process] : processes_) {
    if (process.resident == 0 && newcomers == Newcomers::left_out) continue;
    if (const std::int64_t resident = memory_status_of(pid).resident; resident > 0)
      estimate += resident - process.resident;
  }
  return std::max<std::int64_t>(estimate, 0);
}

void ProcessTree::note_peak(std::int64_t peak_resident_bytes) {
  // The kernel's figure starts out at the parent's.
  if (peak_resident_bytes > own_peak_resident_bytes() &&
      peak_resident_bytes - shared_bytes_ > memory_.peak_resident_bytes.value_or(0))
    memory_.peak_resident_bytes = peak_resident_bytes - shared_bytes_;
}

void ProcessTree::describe(ProgramState& state) const {
  state.processes = std::ssize(processes_);
  state.processes_seen = processes_seen_;
  state.runtime = runtime_;
  state.heap_unread_because = heap_unread_because_;
  crashes_.describe(state);
  groups_.describe(state);
  state.frees_unknown_because = counts_.frees_unknown_because();
  coverage_.describe(state);
  if (has_unreadable_) {
    state.notes.emplace_back(
        "A process runs with other privileges, and its memory map cannot be read. "
        "Its resident size stands in for its PSS.");
  }
}

}  // namespace heapsoak
