#include "base/log.hpp"
#include "cli/command.hpp"
#include "cli/run_folder.hpp"
#include "store/night_store.hpp"
#include "store/run_history.hpp"

namespace heapsoak::cli {
namespace {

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

ExitStatus prune(const Arguments& arguments) {
  const fs::path folder = *arguments.text("HISTORY");
  const std::uint64_t keep = arguments.parsed("--keep", parse_count).value_or(30);
  if (keep == 0) fail("--keep: must be at least 1");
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
  fmt::print("Removed {}, and kept {}.\n", format_count(removed, "run"), format_count(all.size() - removed));
  return ExitStatus::pass;
}

}  // namespace

Command prune_command() {
  return {"prune",
          "Delete the old runs of a history",
          {{"HISTORY", "", "The folder that --history names", true},
           {"--keep", "N", "How many of the latest runs stay; by default 30"}},
          "The runs that are baselines of their cells stay too.\nExit status: 0 done, 2 not.",
          prune};
}

}  // namespace heapsoak::cli
