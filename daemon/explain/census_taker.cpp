#include "explain/census_taker.hpp"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <thread>

#include "base/namespaces.hpp"
#include "base/proc.hpp"

namespace heapsoak::explain {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t pictures_before_last = 3;
constexpr int most_attempts_to_freeze = 50;
constexpr Duration longest_wait_for_purge = 1s;
constexpr Duration longest_wait_for_other_threads = 100ms;
constexpr std::int64_t fewest_lately_lost_blocks = 3;

void release_from_exit(pid_t pid, std::uintptr_t root) {
  const auto released = census::ExitStage::released;
  RemoteMemory(pid, RemoteMemory::Access::write)
      .write(root + offsetof(census::Root, exit_stage), &released, sizeof released);
}

}  // namespace

std::vector<pid_t> CensusTaker::find_processes(pid_t first) {
  // That of a container is known only once it has started.
  if (std::exchange(ancestor_, first) != first) descendants_.emplace(first);
  std::vector<pid_t> all{first};
  for (const ProcessStat& each : descendants_->find()) all.push_back(each.pid);
  std::erase_if(processes_,
                [&](const auto& entry) { return std::ranges::find(all, entry.first) == all.end(); });
  std::vector<pid_t> found;
  for (const pid_t pid : all) {
    const Duration now = monotonic_now();
    Process& process = processes_.try_emplace(pid, Process{.first_seen = now}).first->second;
    if (process.inner_id == 0) process.inner_id = inner_id_of(pid);
    std::unique_ptr<census::Root> root =
        process.root != 0 ? read_census_root(RemoteMemory(pid), process.root) : nullptr;
    // It may have made an exec, or may yet.
    if (!root && (process.root != 0 || now >= process.next_search)) {
      process.root = find_census_root(pid);
      process.next_search = now + std::min<Duration>((now - process.first_seen) / 4, 1s);
      root = read_census_root(RemoteMemory(pid), process.root);
    }
    if (!root) continue;
    has_seen_any_ = true;
    is_incomplete_ = is_incomplete_ || root->is_incomplete;
    if (root->exit_stage == census::ExitStage::waiting) {
      if (!std::exchange(process.is_done, true) && !went_on_running_) scan(pid);
      release_from_exit(pid, process.root);
    }
    if (!process.is_done) found.push_back(pid);
  }
  return found;
}

std::uint32_t CensusTaker::first_own_tick(const HeapSnapshot& snapshot) const {
  const auto parent = std::ranges::find(processes_, snapshot.root->forked_from,
                                        [](const auto& each) { return each.second.inner_id; });
  return parent != processes_.end() && parent->second.root != 0 ? snapshot.root->forked_at + 1 : 0;
}

void CensusTaker::look(pid_t first) {
  const std::vector<pid_t> processes = find_processes(first);
  if (processes.empty() || went_on_running_) return;
  times_.look_if_due([&](std::int64_t age_ms) {
    take_moment(processes, age_ms,
                moments_.size() < pictures_before_last && times_.share_done() * (pictures_before_last + 1) >
                                                              static_cast<double>(moments_.size() + 1));
  });
}

void CensusTaker::take_moment(const std::vector<pid_t>& processes, std::int64_t age_ms, bool is_pictured) {
  StackLevels levels;
  std::int64_t largest = -1;
  std::optional<PageAccount> pages;
  for (const pid_t pid : processes) {
    const std::unique_ptr<HeapSnapshot> snapshot = HeapSnapshot::take(pid, processes_.at(pid).root);
    if (!snapshot) continue;
    book_.note_stacks(*snapshot);
    const std::uint32_t first_tick = first_own_tick(*snapshot);
    std::vector<std::int64_t> bytes(snapshot->stacks.size());
    for (const census::Block& block : snapshot->blocks)
      bytes[block.stack] += block.birth >= first_tick ? static_cast<std::int64_t>(block.size) : 0;
    for (std::size_t stack = 0; stack < bytes.size(); ++stack) {
      if (bytes[stack] > 0) levels[snapshot->stacks[stack].fingerprint].live_bytes += bytes[stack];
    }
    const std::int64_t size =
        proc_bytes(try_read_file(fmt::format("/proc/{}/status", pid)).value_or(""), "RssAnon").value_or(0);
    if (!is_pictured || size <= largest) continue;
    largest = size;
    pictured_ = pid;
    snapshot->map_out();
    pages = account_for_pages(*snapshot);
  }
  if (!levels.empty()) ranking_.add(age_ms, levels);
  if (pages) moments_.push_back({static_cast<double>(age_ms) / 1000, std::move(*pages)});
}

void CensusTaker::scan(pid_t pid) {
  const std::uintptr_t address = processes_.at(pid).root;
  std::unique_ptr<HeapSnapshot> snapshot;
  PointerGraph graph;
  const auto scan_if_whole = [&](const std::vector<FrozenThread>& threads) {
    const std::unique_ptr<census::Root> root = read_census_root(RemoteMemory(pid), address);
    if (!root || root->moves != 0 || root->is_incomplete) return;
    snapshot = HeapSnapshot::take(pid, address);
    if (!snapshot) return;
    snapshot->map_out();
    graph = scan_for_pointers(*snapshot, book_.files_of(*snapshot), threads);
  };
  for (int attempt = 0; attempt < most_attempts_to_freeze && while_frozen(pid, scan_if_whole) && !snapshot;
       ++attempt)
    std::this_thread::sleep_for(2ms);
  has_failed_to_scan_ = has_failed_to_scan_ || (!snapshot && !threads_of(pid).empty());
  if (!snapshot) return;
  has_scanned_ = true;
  book_.note_stacks(*snapshot);
  add_fates(fates_, *snapshot, graph, first_own_tick(*snapshot));
  scanned_blocks_ += std::ssize(snapshot->blocks);
  for (const AddressRange table : snapshot->tables)
    table_bytes_ += static_cast<std::int64_t>(table.end - table.begin);
}

void CensusTaker::last_look(pid_t first) {
  const std::vector<pid_t> processes = find_processes(first);
  went_on_running_ = true;
  take_moment(processes, times_.age() / 1ms, true);
  purge();
  for (const pid_t pid : processes) {
    scan(pid);
    release_from_exit(pid, processes_.at(pid).root);
  }
}

// Each thread that allocates answers, since some allocators purge only what the calling thread holds.
void CensusTaker::purge() {
  if (!processes_.contains(pictured_)) return;
  const std::uintptr_t address = processes_.at(pictured_).root;
  const RemoteMemory memory(pictured_, RemoteMemory::Access::write);
  std::unique_ptr<census::Root> root = read_census_root(memory, address);
  const bool yes = true;
  if (!root || !memory.write(address + offsetof(census::Root, is_purge_asked), &yes, sizeof yes)) return;
  if (root->is_worker) ::syscall(SYS_tgkill, pictured_, pictured_, census::purge_signal());
  int purges = 0;
  for (Duration deadline = monotonic_now() + longest_wait_for_purge;
       monotonic_now() < deadline && purges < std::ssize(threads_of(pictured_));) {
    std::this_thread::sleep_for(5ms);
    root = read_census_root(memory, address);
    if (root) purges = root->purges;
    if (purges > 0) deadline = std::min(deadline, monotonic_now() + longest_wait_for_other_threads);
  }
  const std::unique_ptr<HeapSnapshot> after = purges > 0 ? HeapSnapshot::take(pictured_, address) : nullptr;
  if (!after) return;
  after->map_out();
  purged_bytes_ =
      std::max<std::int64_t>(0, moments_.back().pages.waste_bytes - account_for_pages(*after).waste_bytes);
}

// A pointer may be in the kernel, or in disguise. So of a program that goes on, blocks are lost only if ever
// more of them are: where most of a site's blocks have no pointer, its total must have risen with them.
void CensusTaker::forgive_level_sites() {
  std::map<Fingerprint, std::int64_t> growth;
  for (const StackGrowth& each : ranking_.ranked([](std::uint64_t, std::uint64_t) { return false; }))
    growth[each.key] = each.growth_bytes;
  for (auto& [stack, fate] : fates_) {
    const bool is_among_held =
        2 * fate.lost_bytes < fate.live_bytes && 5 * fate.lately_lost_bytes < 4 * fate.lost_bytes;
    const bool keeps_rising = fate.lately_lost_blocks >= fewest_lately_lost_blocks &&
                              (is_among_held || 4 * growth[stack] >= fate.lately_lost_bytes);
    if (!keeps_rising) fate = {.live_bytes = fate.live_bytes, .to_held = fate.to_held};
  }
}

std::vector<ScoredLeak> CensusTaker::leaks(bool is_known_to_grow) const {
  constexpr std::size_t most_losing_stacks = 200;
  std::map<Fingerprint, StackGrowth> suspects;
  for (const StackGrowth& each : telling_growth(ranking_, is_known_to_grow)) suspects[each.key] = each;
  // Of a program that has exited, whatever it lost is a leak. Of one that goes on, only what it keeps losing.
  std::multimap<std::int64_t, Fingerprint, std::greater<>> losing;
  for (const auto& [stack, fate] : fates_) {
    if (went_on_running_ ? fate.lately_lost_blocks >= fewest_lately_lost_blocks : fate.lost_bytes > 0)
      losing.emplace(went_on_running_ ? fate.lately_lost_bytes : fate.lost_bytes, stack);
    if (losing.size() > most_losing_stacks) losing.erase(std::prev(losing.end()));
  }
  for (const auto& [lost, stack] : losing) {
    StackGrowth& suspect = suspects[stack];
    suspect.growth_bytes = std::max(suspect.growth_bytes, lost);
    suspect.score = std::max(suspect.score, static_cast<double>(lost));
  }
  std::vector<ScoredLeak> scored;
  for (const auto& [stack, suspect] : suspects) {
    Leak leak{.growth_bytes = suspect.growth_bytes, .live_bytes = suspect.live_bytes, .source = "census"};
    if (fates_.contains(stack)) {
      const Fate& fate = fates_.at(stack);
      // What was freed in the end was no leak.
      if (!went_on_running_ && fate.lost_bytes == 0 && fate.live_bytes < suspect.growth_bytes) continue;
      leak = {{},
              std::min(leak.growth_bytes, fate.live_bytes),
              fate.live_bytes,
              fate.lost_bytes,
              what_holds(fate, book_),
              leak.source};
    } else if (has_scanned_ && !has_failed_to_scan_) {
      continue;
    }
    leak.frames = book_.frames_of(stack);
    scored.push_back({suspect.score, std::move(leak), book_.names_to_match_of(stack),
                      fates_.contains(stack) ? fates_.at(stack).lately_lost_bytes : 0});
  }
  return scored;
}

CensusTaker::Result CensusTaker::conclude(Explanation& explanation, bool is_known_to_grow) {
  if (went_on_running_) forgive_level_sites();
  Result result{.leaks = leaks(is_known_to_grow)};
  if (has_scanned_) {
    std::int64_t live = 0;
    std::int64_t lost = 0;
    for (const auto& [stack, fate] : fates_) {
      live += fate.live_bytes;
      lost += fate.lost_bytes;
      if (went_on_running_ && fate.lately_lost_blocks >= fewest_lately_lost_blocks)
        explanation.lately_lost_bytes += fate.lately_lost_bytes;
    }
    explanation.live_blocks = scanned_blocks_;
    explanation.live_bytes = live;
    explanation.lost_bytes = lost;
    explanation.census_bytes = table_bytes_;
  }
  if (!moments_.empty()) {
    // Waste that comes and goes may be low just at the end.
    const auto waste = [](const HeapMoment& moment) { return moment.pages.waste_bytes; };
    const HeapMoment& most =
        *std::ranges::max_element(std::span(moments_).subspan(moments_.size() / 2), {}, waste);
    const HeapMoment& told = 2 * waste(moments_.back()) >= waste(most) ? moments_.back() : most;
    result.stacks_of_pins = list_pins(told.pages, book_, explanation);
    if (&told == &moments_.back()) explanation.purgeable_bytes = purged_bytes_;
    draw_pictures(moments_, book_, explanation);
  }
  if (!has_seen_any_) {
    explanation.notes.emplace_back(
        "No census could be taken: the program did not load heapsoak's library, or its memory may not be read. "
        "One that changes its user, or makes itself undumpable, needs a heapsoak that runs as root.");
  } else if (is_incomplete_) {
    explanation.notes.emplace_back("The census ran out of memory for its tables, and so has missed blocks.");
  } else if (has_failed_to_scan_) {
    explanation.notes.emplace_back(
        "Lost blocks could not be told from held ones in every process. That needs x86-64, the right to trace it, and no debugger on it.");
  } else if (!has_scanned_) {
    explanation.notes.emplace_back(
        "Lost blocks could not be told from held ones, since the program ended without running its destructors.");
  }
  return result;
}

}  // namespace heapsoak::explain
