#include <set>

#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/baselines.hpp"
#include "store/night_store.hpp"
#include "store/run_history.hpp"
#include "store/run_reader.hpp"

namespace heapsoak::cli {
namespace {

struct AcceptableRun {
  fs::path folder;
  std::optional<Shard> shard;
};

AcceptableRun acceptable_run(const std::string& path) {
  fs::path folder = run_folder_of(path);
  if (gate::RunHistory::is_history(folder)) folder /= "latest";
  std::optional<Shard> shard = read_run(folder).plan.shard;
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

ExitStatus accept(const Arguments& arguments) {
  std::vector<AcceptableRun> runs;
  for (const std::string& path : arguments.all("RUN")) runs.push_back(acceptable_run(path));
  for (const AcceptableRun& run : runs) {
    gate::RunHistory(run.folder.parent_path()).accept(run.folder);
    fmt::print("{} is now the baseline of its cells.\n", printable(run.folder.string()));
  }
  warn_of_other_shards(runs);
  return ExitStatus::pass;
}

}  // namespace

Command accept_command() {
  return {
      "accept",
      "Make a deliberate change the new baseline of its history",
      {{"RUN", "", "A run in a history, or the history for its latest run; one for each shard", true, true}},
      "Later runs are compared with it, and no longer with those before it. "
      "Budgets and leaks still fail.\n"
      "Exit status: 0 accepted, 2 not.",
      accept};
}

}  // namespace heapsoak::cli
