#include "watcher/worker_ages.hpp"

#include "watcher/worker_ends.hpp"

namespace heapsoak {
namespace {

constexpr std::size_t most_followed_lives = 64;
constexpr std::size_t most_recycled_programs = 16;
constexpr std::size_t most_stacks_of_workers = 256;
constexpr std::size_t most_sites_of_workers = 5;
// Before that it is setting itself up.
constexpr Duration earliest_moment = std::chrono::milliseconds(200);
constexpr std::int64_t least_growth_of_worker = 32 * kib;

template <typename Take>
void for_each_heap_stack(const probe::Region& region, Take take) {
  for (const std::size_t slot : used_stack_slots(region)) {
    const std::uint64_t key = region.stacks[slot].key;
    if (key != 0 && probe::kind_of_stack(key) == SiteKind::heap)
      take(slot, key, region.stacks[slot].live_bytes.load());
  }
}

}  // namespace

void WorkerAges::look(pid_t pid, const std::string& name, Duration age, const probe::Region& region) {
  if (age < earliest_moment || (!lives_.contains(pid) && lives_.size() == most_followed_lives)) return;
  Life& life = lives_[pid];
  std::tie(life.name, life.age) = std::pair(name, age);
  if (!life.moments.empty() && age < 2 * life.moments.back().age) return;
  Moment& moment = life.moments.emplace_back(Moment{age, probe::live_bytes_in(region)});
  for_each_heap_stack(
      region, [&](std::size_t, std::uint64_t key, std::int64_t bytes) { moment.by_stack[key] = bytes; });
  if (life.moments.size() > 2) life.moments.pop_front();
}

void WorkerAges::note_end(pid_t pid, const probe::Region* region) {
  const auto ended = lives_.extract(pid);
  if (!ended || region == nullptr || ended.mapped().age < shortest_life_of_worker ||
      ended.mapped().moments.size() < 2)
    return;
  const Life& life = ended.mapped();
  if (!programs_.contains(life.name) && programs_.size() == most_recycled_programs) return;
  Program& program = programs_[life.name];
  Recycling& recycling = program.recycling;
  recycling.name = life.name;
  ++recycling.lives;
  const Moment& earlier = life.moments.front();
  const Moment& later = life.moments.back();
  const std::int64_t left = probe::live_bytes_in(*region);
  const std::int64_t growth = left - earlier.live_bytes;
  // A cache that has filled has lost its pace.
  const bool has_slowed = static_cast<double>(left - later.live_bytes) * to_seconds(life.age - earlier.age) <
                          static_cast<double>(growth) * to_seconds(life.age - later.age) / 2;
  if (growth < least_growth_of_worker || has_slowed) return;
  ++recycling.leaking_lives;
  recycling.growth_bytes += growth;
  recycling.growth_ms += (life.age - earlier.age) / std::chrono::milliseconds(1);
  add_stacks(earlier, *region, program);
}

void WorkerAges::add_stacks(const Moment& earlier, const probe::Region& region, Program& program) {
  for_each_heap_stack(region, [&](std::size_t slot, std::uint64_t key, std::int64_t bytes) {
    const std::int64_t growth = bytes - (earlier.by_stack.contains(key) ? earlier.by_stack.at(key) : 0);
    if (!program.stacks.contains(key) && (growth <= 0 || program.stacks.size() == most_stacks_of_workers))
      return;
    GrowingStack& growing = program.stacks[key];
    if (growing.stack.empty()) growing.stack = stacks_.read_stack(region, region.frames[slot]);
    growing.site.growth_bytes += growth;
    growing.site.live_bytes += bytes;
  });
}

// The figures are those of one life.
void WorkerAges::name_sites(Program& program) {
  std::vector<const GrowingStack*> growing;
  growing.reserve(program.stacks.size());
  for (const auto& [key, each] : program.stacks) growing.push_back(&each);
  std::ranges::sort(growing, std::greater(),
                    [](const GrowingStack* each) { return each->site.growth_bytes; });
  Recycling& recycling = program.recycling;
  recycling.sites.clear();
  for (const GrowingStack* each : std::span(growing).first(std::min(growing.size(), most_sites_of_workers))) {
    if (20 * each->site.growth_bytes < recycling.growth_bytes) break;
    recycling.sites.push_back({each->site.growth_bytes / recycling.leaking_lives,
                               each->site.live_bytes / recycling.leaking_lives, name_frames(each->stack),
                               SiteKind::heap, recycling.name});
  }
  program.lives_when_named = recycling.leaking_lives;
}

std::optional<Recycling> WorkerAges::recycling() {
  const auto most = std::ranges::max_element(
      programs_, {}, [](const auto& each) { return each.second.recycling.leaking_lives; });
  if (most == programs_.end() || most->second.recycling.leaking_lives == 0) return std::nullopt;
  Program& program = most->second;
  if (program.recycling.leaking_lives >= 2 * program.lives_when_named + 1) name_sites(program);
  return program.recycling;
}

}  // namespace heapsoak
