#include "watcher/onlooker.hpp"

#include <fmt/format.h>

#include "base/cgroups.hpp"
#include "base/living_thread.hpp"
#include "base/machine.hpp"
#include "base/process.hpp"
#include "config/files/find_process.hpp"
#include "inspect/process_limits.hpp"
#include "inspect/remote_memory.hpp"
#include "watcher/connections.hpp"
#include "watcher/family_sum.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

constexpr Allowance::Terms terms_for_looks{0.003, 0.03, 1s};
constexpr Allowance::Terms terms_for_glances{0.0005, 0.005, 50ms};
constexpr Allowance::Terms terms_for_tallies{0.001, 0.01, 600ms};
constexpr Allowance::Terms terms_for_tallies_of_service{0.0001, 0.01, 20ms};
constexpr glibc::Word most_tallied_bytes = 256 * mib;
constexpr Duration longest_first_look = 1s;
constexpr Duration longest_loading_of_libraries = 500ms;
constexpr Duration longest_look = 20s;
// On top of those, so that many small heaps are read too.
constexpr Duration time_for_each_heap = 2ms;

}  // namespace

Onlooker::Onlooker(const ProcessPlan& plan)
    : family_(family_of(plan)),
      is_one_of_many_(!plan.service.empty()),
      end_(family_->end()),
      for_looks_(terms_for_looks),
      for_glances_(terms_for_glances),
      for_tallies_(is_one_of_many_ ? terms_for_tallies_of_service : terms_for_tallies),
      next_tally_ms_(500) {}

std::int64_t Onlooker::age_ms() const { return end_ ? age_at_end_ : (monotonic_now() - began_) / 1ms; }

void Onlooker::tend() {
  if (end_) return;
  age_at_end_ = age_ms();
  end_ = family_->end();
}

void Onlooker::end_with(ProcessEnd end) {
  age_at_end_ = age_ms();
  end_ = std::move(end);
}

std::variant<AddressRanges, UnreadCause> Onlooker::read_heap(Member& member, pid_t thread,
                                                             std::span<const MemoryArea> areas, Look& look,
                                                             HeapFigures& figures) {
  if (areas.empty() || member.allocator == "unknown") return cause_of_refusal();
  if (member.allocator != "glibc" && member.allocator != "jemalloc") return UnreadCause::other_allocator;
  RemoteMemory memory(thread);
  if (!memory.is_open()) return cause_of_refusal();
  const Duration deadline = monotonic_now() + look.time_for_heaps + time_for_each_heap;
  const auto is_overdue = [&] { return monotonic_now() > deadline; };
  const auto take = [&](const auto& reading, const auto& tally) -> std::variant<AddressRanges, UnreadCause> {
    look.time_for_heaps = std::max(deadline - monotonic_now(), Duration{});
    const auto* heap = std::get_if<0>(&reading);
    if (heap == nullptr) return std::get<UnreadCause>(reading);
    figures.in_use = static_cast<std::int64_t>(heap->bytes_in_use);
    const Duration before = own_cpu_time();
    if (look.tallies) piles_.add(tally(*heap), thread, memory, areas);
    look.cpu_of_tally += own_cpu_time() - before;
    return heap->extent;
  };
  if (member.allocator == "glibc")
    return take(member.reader.read(memory, areas, is_overdue), [&](const glibc::Heap& heap) {
      return glibc::tally_blocks(memory, heap, areas, most_tallied_bytes);
    });
  const auto reading = member.extent_reader.read(memory, areas, is_overdue);
  if (const auto* heap = std::get_if<jemalloc::Heap>(&reading)) figures.active = heap->active_bytes;
  return take(reading, [](const jemalloc::Heap& heap) { return heap.tally; });
}

std::optional<AddressRanges> Onlooker::find_heap(pid_t pid, pid_t thread, std::span<const MemoryArea> areas,
                                                 Look& look, HeapFigures& figures) {
  Member& member = members_[pid];
  if (const fs::path program = program_of(thread); program != member.program) member = {.program = program};
  // One that has just made an exec has yet to load its libraries.
  if (member.named_at < member.met_at + longest_loading_of_libraries || member.allocator == "unknown") {
    member.allocator = allocator_of_process(thread).name;
    member.named_at = monotonic_now();
  }
  const std::variant<AddressRanges, UnreadCause> reading = read_heap(member, thread, areas, look, figures);
  if (const auto* extent = std::get_if<AddressRanges>(&reading)) return *extent;
  // The files of a thread that has exited meanwhile cannot be opened either.
  const UnreadCause cause =
      living_thread_of(pid) == thread ? std::get<UnreadCause>(reading) : UnreadCause::inconsistent;
  figures.unread = {cause, member.allocator};
  return cause == UnreadCause::no_heap ? std::optional(AddressRanges()) : std::nullopt;
}

void Onlooker::note_largest(pid_t pid, const ProcessMemory& memory, const HeapFigures& heap) {
  program_.runtime = memory.runtime;
  program_.heap_unread_because = memory.heap_unread_because;
  program_.allocator = members_[pid].allocator;
  // The heaps that were read before stay in the verdict, unless the right or the allocator has changed.
  const bool is_for_good =
      heap.unread && (has_read_heap_ ? is_out_of_reach(heap.unread->cause) : !may_pass(heap.unread->cause));
  program_.uncounted_because = is_for_good ? describe(*heap.unread) : "";
  const CgroupMemory cgroup = cgroup_memory_of(memory.thread);
  program_.memory_limit_bytes = cgroup.limit;
  program_.cgroup_bytes = cgroup.charged;
  program_.notes.clear();
  if (Cgroups::of_this_system().of_process(std::to_string(memory.thread), "memory").empty())
    program_.notes.emplace_back(
        "Its cgroup is out of heapsoak's sight, so its limit may be lower than the host's memory, which stands "
        "in for it. In a container, mount the host's /sys/fs/cgroup.");
}

std::optional<Sample> Onlooker::measure(Look& look) {
  Sample so_far = last_;
  std::optional<std::tuple<pid_t, ProcessMemory, HeapFigures>> largest;
  UnreadHeaps unread;
  std::int64_t live_bytes = 0;
  std::vector<ProgramGroups::Member> measured;
  for (const ProcessStat& process : family_->members()) {
    HeapFigures heap;
    std::optional<ProcessMemory> memory = measure_from_outside(
        process.pid, look.census,
        [&](pid_t thread, std::span<const MemoryArea> areas) {
          return find_heap(process.pid, thread, areas, look, heap);
        },
        runtimes_);
    if (!memory || read_again(process).value_or(ProcessStat{.is_dead = true}).is_dead) continue;
    Member& member = members_[process.pid];
    if (heap.in_use && !memory->figures.held_bytes)
      heap.unread = {UnreadCause::inconsistent, member.allocator};
    member.live_bytes = heap.unread ? Figure() : heap.in_use;
    // It would take in the heap for this one look.
    if (heap.unread && member.has_been_read && may_pass(heap.unread->cause))
      memory->figures.runtime_room_bytes = {};
    member.has_been_read = member.has_been_read || member.live_bytes;
    member.anonymous_bytes = memory->anonymous_resident;
    measured.push_back({process, *memory});
    unread.add_process(heap.unread, memory->anonymous_resident);
    live_bytes += heap.in_use.value_or(0);
    add_faults(so_far, std::exchange(faults_.try_emplace(process.pid, process).first->second, process),
               process);
    segments_.note_process(process.pid);
    count_tasks(look.census, {&process, 1}, {});
    if (!largest || memory->anonymous_resident > std::get<1>(*largest).anonymous_resident)
      largest = {process.pid, *memory, heap};
  }
  if (!largest) return std::nullopt;
  count_tasks(look.census, {}, family_->zombies());
  segments_.add_to(look.census);
  Sample sample = sum_of_family(measured, look.census, so_far);
  groups_.take(std::move(measured));
  const Figure held = std::exchange(sample.held_bytes, {});
  files_.add_to(sample);
  std::apply([&](const auto&... parts) { note_largest(parts...); }, *largest);
  if (const Figure room = room_to_map(std::get<ProcessMemory>(*largest).thread))
    program_.memory_limit_bytes = std::min(*program_.memory_limit_bytes, *sample.resident_bytes + *room);
  sample.peak_live_bytes = last_.peak_live_bytes;
  last_unread_because_ = unread.describe();
  if (std::get<HeapFigures>(*largest).unread || unread.main_obstacle()) return sample;
  has_read_heap_ = true;
  sample.held_bytes = held.value_or(0);
  sample.live_bytes = live_bytes;
  if (family_->members().size() == 1) sample.allocator_active_bytes = std::get<HeapFigures>(*largest).active;
  sample.peak_live_bytes = std::max(live_bytes, last_.peak_live_bytes.value_or(0));
  return sample;
}

void Onlooker::update_family() {
  family_->update(age_ms(), [&](const ProcessStat& each) { return groups_.name_of(each); });
}

void Onlooker::stamp(Sample& sample, std::int64_t age) const {
  sample.age = age;
  sample.running_ns = Duration(age * 1ms).count();
  sample.time_ns = began_.count() + sample.running_ns;
}

// The resident size and the resources, with no walk through its pages.
std::optional<Sample> Onlooker::glance() {
  if (!last_.resident_bytes || !for_glances_.has_some()) return std::nullopt;
  const Duration cpu_before = own_cpu_time();
  update_family();
  Sample sample{.minor_faults = last_.minor_faults, .major_faults = last_.major_faults};
  stamp(sample, age_ms());
  Census census;
  // A process that has come or gone since the last look may share any part of its size.
  bool is_same_family = family_->members().size() == faults_.size();
  std::int64_t resident = *last_.resident_bytes;
  for (const ProcessStat& process : family_->members()) {
    const std::optional<MemoryStatus> status = count_holdings(process.pid, census);
    is_same_family = is_same_family && status && faults_.contains(process.pid);
    if (!is_same_family) continue;
    resident += status->anonymous - members_[process.pid].anonymous_bytes;
    add_faults(sample, faults_.at(process.pid), process);
  }
  count_tasks(census, family_->members(), family_->zombies());
  census.fill_counts(sample);
  for_glances_.spend(own_cpu_time() - cpu_before);
  tend();
  if (end_ || !is_same_family) return std::nullopt;
  sample.resident_bytes = std::max<std::int64_t>(resident, 0);
  sample.peak_resident_bytes = last_.peak_resident_bytes =
      std::max(*sample.resident_bytes, last_.peak_resident_bytes.value_or(0));
  return last_glance_ = sample;
}

std::optional<Sample> Onlooker::sample(Depth depth) {
  if (end_) return std::nullopt;
  if (depth == Depth::as_affordable && !is_one_of_many_ && !for_looks_.has_some()) return glance();
  const Duration cpu_before = own_cpu_time();
  update_family();
  deadlocks_.look(family_->members(), age_ms());
  const auto is_gone = [&](const auto& entry) {
    return std::ranges::count(family_->members(), entry.first, &ProcessStat::pid) == 0;
  };
  std::erase_if(members_, is_gone);
  std::erase_if(faults_, is_gone);
  runtimes_.keep_only(family_->members());
  Look look{.tallies = depth == Depth::in_full || (age_ms() >= next_tally_ms_ && for_tallies_.has_some()),
            .time_for_heaps = last_.resident_bytes && depth == Depth::as_affordable && !is_one_of_many_
                                  ? longest_look
                                  : longest_first_look};
  const std::int64_t age = age_ms();
  const std::pair known_before(program_, last_unread_because_);
  std::optional<Sample> sample = measure(look);
  if (look.tallies) {
    piles_.conclude(sample && sample->live_bytes ? std::optional(age) : std::nullopt);
    program_.is_server =
        program_.is_server || std::ranges::any_of(family_->members(), is_listening, &ProcessStat::pid);
    next_tally_ms_ = age + std::min<std::int64_t>(age / 4, Duration(10min) / 1ms);
  }
  runtimes_.look_at_stacks(age);
  for_tallies_.spend(look.cpu_of_tally);
  for_looks_.spend(own_cpu_time() - cpu_before - look.cpu_of_tally);
  // A process that dies meanwhile shows only a part of its memory.
  tend();
  if (end_) std::tie(program_, last_unread_because_) = known_before;
  if (!sample || end_) return std::nullopt;
  holdings_.add(age, look.census);
  stamp(*sample, age);
  last_ = *sample;
  last_glance_.reset();
  return sample;
}

std::vector<protocol::GroupSample> Onlooker::group_samples(const Sample& whole) {
  return groups_.take_samples(whole,
                              [&](pid_t pid) { return Sample{.live_bytes = members_[pid].live_bytes}; });
}

protocol::TurnDone Onlooker::reading() {
  protocol::TurnDone done{.reading = last_, .reached_call = age_ms()};
  stamp(done.reading, done.reached_call);
  if (!last_glance_) return done;
  for (const auto figure : {&Sample::resident_bytes, &Sample::minor_faults, &Sample::major_faults})
    done.reading.*figure = *last_glance_.*figure;
  for (const FigureColumn& resource : resources)
    done.reading.*resource.member = *last_glance_.*resource.member;
  return done;
}

WatchNews Onlooker::news(bool) {
  WatchNews news{.program = program_, .end = end_, .holdings = holdings_.holdings()};
  family_->describe(news.program);
  piles_.describe(news.program);
  groups_.describe(news.program);
  news.program.lock_cycle = deadlocks_.proved();
  runtimes_.add_sites(news);
  if (end_) news.program.processes = 0;
  if (!has_read_heap_ && program_.uncounted_because.empty())
    news.program.uncounted_because = last_unread_because_;
  return news;
}

}  // namespace heapsoak
