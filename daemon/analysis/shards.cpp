#include "analysis/shards.hpp"

#include "analysis/judge.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/timestamp.hpp"

namespace heapsoak {
namespace {

using ShardsByIndex = std::map<std::uint64_t, const StoredShard*>;

constexpr double longest_usual_pause_seconds = 3600;

void require_same_run(const StoredShard& shard, const StoredShard& first) {
  if (!shard.run.plan->shard) fail("{} is no shard: only runs with --shard can be merged", shard.folder);
  const Shard& own = *shard.run.plan->shard;
  const Shard& firsts = *first.run.plan->shard;
  std::vector<std::string> differences;
  if (own.count != firsts.count) differences.emplace_back("number of shards");
  if (own.workloads != firsts.workloads) differences.emplace_back("workloads");
  if (shard.run.plan->config_text != first.run.plan->config_text) differences.emplace_back("config");
  if (shard.run.heapsoak_version != first.run.heapsoak_version)
    differences.emplace_back("version of heapsoak");
  for (const auto& [name, value] : own.terms) {
    if (!firsts.terms.contains(name) || firsts.terms.at(name) != value) differences.push_back(name);
  }
  if (!differences.empty())
    fail("{} and {} are not shards of one run: they differ in their {}", first.folder, shard.folder,
         join(differences, ", "));
}

void add_once(std::vector<std::string>& lines, const std::vector<std::string>& more) {
  std::ranges::copy_if(more, std::back_inserter(lines), [&](const std::string& line) {
    return std::ranges::find(lines, line) == lines.end();
  });
}

void add_to_whole(const StoredShard& shard, Plan& plan, RunRecord& whole) {
  const RunRecord& run = shard.run;
  whole.started_at = std::min(whole.started_at, run.started_at);
  whole.elapsed = std::max(whole.elapsed, run.elapsed);
  if (run.state != RunState::completed) whole.state = run.state;
  std::ranges::copy_if(run.plan->allocators, std::back_inserter(plan.allocators),
                       [&](const AllocatorPlan& each) {
                         return std::ranges::count(plan.allocators, each.name, &AllocatorPlan::name) == 0;
                       });
  whole.facts.allocators.insert(run.facts.allocators.begin(), run.facts.allocators.end());
  whole.facts.workloads.insert(run.facts.workloads.begin(), run.facts.workloads.end());
  add_once(whole.warnings, run.warnings);
  whole.warnings.push_back(fmt::format("Shard {} ran on {} from {}, into {}.", run.plan->shard->index,
                                       run.machine.hostname, run.started_at, shard.folder));
  if (!run.gate) return;
  add_once(whole.gate->notes, run.gate->notes);
  whole.gate->has_baseline = whole.gate->has_baseline || run.gate->has_baseline;
}

// Only a warning, since a busy scheduler also leaves pauses.
void name_stale_shards(const ShardsByIndex& shards, std::vector<std::string>& warnings) {
  std::multimap<double, const StoredShard*> by_start;
  for (const auto& [index, shard] : shards) {
    if (const std::optional<double> start = parse_timestamp(shard->run.started_at))
      by_start.emplace(*start, shard);
  }
  std::vector<std::string> earlier;
  double latest_end = 0;
  for (const auto& [start, shard] : by_start) {
    if (!earlier.empty() && start - latest_end > longest_usual_pause_seconds) {
      warnings.push_back(fmt::format("{} had ended {} before {} began, and may be of another night.",
                                     join(earlier, ", "), format_seconds(start - latest_end), shard->folder));
      earlier.clear();
    }
    earlier.push_back(shard->folder);
    latest_end = std::max(latest_end, start + to_seconds(shard->run.elapsed));
  }
}

// Only a warning, since two machines need not build the same bytes from one source.
void name_unlike_builds(const ShardsByIndex& shards, std::vector<std::string>& warnings) {
  std::map<fs::path, std::pair<std::uint64_t, const StoredShard*>> first_seen;
  for (const auto& [index, shard] : shards) {
    std::vector<KeptFile> files;
    for (const WorkloadPlan& workload : shard->run.plan->workloads)
      std::ranges::copy(shard->run.facts.of(workload).kept.files, std::back_inserter(files));
    for (const AllocatorPlan& allocator : shard->run.plan->allocators)
      std::ranges::copy(shard->run.facts.of(allocator).kept.files, std::back_inserter(files));
    for (const KeptFile& file : files) {
      const auto& [digest, first] = first_seen.try_emplace(file.origin, file.digest, shard).first->second;
      if (digest != file.digest)
        add_once(warnings, {fmt::format("{} and {} ran different builds of {}.", first->folder, shard->folder,
                                        file.origin.string())});
    }
  }
}

}  // namespace

RunResult merge_shards(const std::list<StoredShard>& shards, RunRecord& whole) {
  const RunRecord& first = shards.front().run;
  ShardsByIndex by_index;
  for (const StoredShard& shard : shards) {
    require_same_run(shard, shards.front());
    const auto [place, is_new] = by_index.try_emplace(shard.run.plan->shard->index, &shard);
    if (!is_new)
      fail("shard {} is given twice: {} and {}", place->first, place->second->folder, shard.folder);
  }
  whole = {.heapsoak_version = first.heapsoak_version,
           .machine = first.machine,
           .clock = first.clock,
           .started_at = first.started_at,
           .state = RunState::completed,
           .gate = gate::Gate{}};
  Plan plan = *first.plan;
  plan.shard.reset();
  plan.workloads.clear();
  name_stale_shards(by_index, whole.warnings);
  name_unlike_builds(by_index, whole.warnings);
  RunResult merged{.record = whole};
  std::map<std::uint64_t, RunResult> results;
  for (const auto& [index, shard] : by_index) {
    add_to_whole(*shard, plan, whole);
    for (const std::string& doubt : results.emplace(index, judge_run(shard->run)).first->second.doubts)
      merged.doubts.push_back(fmt::format("Shard {}: {}", index, doubt));
  }
  const Shard& layout = *first.plan->shard;
  std::map<std::uint64_t, std::vector<std::string>> lost;
  for (std::uint64_t index = 0; index < layout.count; ++index) {
    if (!results.contains(index)) lost[index];
  }
  for (std::size_t place = 0; place < layout.workloads.size(); ++place) {
    const auto result = results.find(place % layout.count);
    if (result == results.end()) {
      lost[place % layout.count].push_back(layout.workloads[place]);
      continue;
    }
    plan.workloads.push_back(result->second.record.plan->workloads.at(place / layout.count));
    for (const CellResult& cell : result->second.cells) {
      if (cell.record.workload.name == layout.workloads[place]) merged.cells.push_back(cell);
    }
  }
  for (const auto& [index, workloads] : lost) {
    merged.doubts.push_back(fmt::format("Shard {}/{} is missing{}.", index, layout.count,
                                        workloads.empty() ? "" : ", and with it " + join(workloads, ", ")));
  }
  whole.plan = std::move(plan);
  settle_verdict(merged);
  return merged;
}

}  // namespace heapsoak
