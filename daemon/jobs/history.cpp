#include "jobs/history.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "jobs/baselines.hpp"
#include "jobs/run_folder.hpp"
#include "store/night_store.hpp"
#include "store/run_history.hpp"
#include "store/run_reader.hpp"

namespace heapsoak {
namespace {

struct AcceptableRun {
  fs::path folder;
  std::optional<Shard> shard;
};

AcceptableRun acceptable_run(const std::string& path) {
  fs::path folder = run_folder_of(path);
  if (gate::RunHistory::is_history(folder)) folder /= "latest";
  std::optional<Shard> shard = read_run(folder).plan->shard;
  fs::path run = fs::canonical(folder);
  if (!gate::RunHistory::is_history(run.parent_path()))
    fail("{} is in no history; only a run that was made with --history can be accepted", path);
  if (!gate::read_night(run)) fail("{} did not finish, and cannot be a baseline", path);
  return {std::move(run), std::move(shard)};
}

// A history's latest run is only the shard that happened to end last.
void warn_of_other_shards(const std::vector<AcceptableRun>& runs) {
  std::set<std::uint64_t> named;
  std::uint64_t count = 0;
  for (const AcceptableRun& run : runs) {
    if (!run.shard) continue;
    named.insert(run.shard->index);
    count = std::max(count, run.shard->count);
  }
  if (named.size() >= count) return;
  log::warn(
      fmt::format("That is {} of {} shards. The others keep their baselines until they are accepted too.",
                  named.size(), count));
}

using Entries = std::set<const gate::RunHistory::Entry*>;

// The baselines of each cell that one of `recent` has.
Entries baselines_of(const gate::RunHistory& history, const Entries& recent) {
  std::set<std::pair<std::string, std::string>> cells;
  for (const auto* entry : recent) {
    for (const gate::NightPoint& point : entry->night.value_or(gate::Night{}).cells)
      cells.emplace(point.workload, point.allocator);
  }
  Entries needed;
  for (const auto& [workload, allocator] : cells) {
    const gate::RunHistory::Line line = history.line_of(workload, allocator);
    needed.insert({line.latest, line.anchor});
  }
  return needed;
}

}  // namespace

std::vector<fs::path> accept_runs(const std::vector<std::string>& paths) {
  std::vector<AcceptableRun> runs(paths.size());
  std::ranges::transform(paths, runs.begin(), acceptable_run);
  std::vector<fs::path> folders;
  for (const AcceptableRun& run : runs) {
    gate::RunHistory(run.folder.parent_path()).accept(run.folder);
    folders.push_back(run.folder);
  }
  warn_of_other_shards(runs);
  return folders;
}

std::pair<std::size_t, std::size_t> prune_history(const fs::path& folder, std::uint64_t keep) {
  if (!gate::RunHistory::is_history(folder)) fail("{} is not a history, as --history makes", folder.string());
  const gate::RunHistory history(folder);
  const std::span<const gate::RunHistory::Entry> all = history.entries();
  Entries kept;
  for (const auto& entry : all.last(std::min<std::size_t>(keep, all.size()))) kept.insert(&entry);
  if (!history.baselines().empty()) kept.insert(history.baselines().front());
  kept.merge(baselines_of(history, kept));
  std::size_t removed = 0;
  for (const auto& entry : all) {
    if (kept.contains(&entry)) continue;
    try {
      // What cannot be read may be from a newer heapsoak, and what is locked is still running.
      gate::read_night(entry.folder);
      const RunFolder locked(entry.folder, true, "");
      fs::remove_all(entry.folder);
      ++removed;
    } catch (const Error& error) {
      log::warn(fmt::format("Kept: {}", error.what()));
    }
  }
  return {removed, all.size() - removed};
}

}  // namespace heapsoak
