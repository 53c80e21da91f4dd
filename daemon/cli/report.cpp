#include "analysis/judge.hpp"
#include "analysis/shards.hpp"
#include "base/log.hpp"
#include "cli/deliver.hpp"
#include "cli/push_flags.hpp"
#include "jobs/baselines.hpp"
#include "jobs/run_folder.hpp"
#include "store/explanation_store.hpp"
#include "store/run_reader.hpp"
#include "store/timing_store.hpp"
#include "store/tuning_store.hpp"

namespace heapsoak::cli {
namespace {

// Of several folders, one without a run is a shard that never started, and the merge names it.
std::list<StoredShard> read_folders(const std::vector<std::string>& paths) {
  std::list<StoredShard> runs;
  for (const std::string& path : paths) {
    const fs::path folder = run_folder_of(path);
    if (paths.size() == 1 || holds_run(folder)) {
      runs.push_back({folder, read_run(folder)});
    } else {
      log::warn(fmt::format("{} holds no run.", path));
    }
  }
  if (runs.empty()) fail("none of the folders holds a run");
  return runs;
}

ExitStatus report(const Arguments& arguments) {
  const std::optional<PushTarget> gateway = push_target_from(arguments);
  const std::list<StoredShard> runs = read_folders(arguments.all("DIR"));
  const auto& [folder, run] = runs.front();
  const auto conclude = [&](const RunResult& result, const fs::path& out) {
    make_folder(out);
    const ExitStatus status = deliver(result, out);
    if (gateway) push(*gateway, result);
    return status;
  };
  // One shard alone is a merge too, or a glob that matched nothing else would pass.
  if (arguments.all("DIR").size() > 1 || (run.plan->shard && run.plan->shard->count > 1)) {
    RunRecord whole;
    const RunResult merged = merge_shards(runs, whole);
    return conclude(merged, RunFolder(arguments.text("--out"), false, whole.started_at).path());
  }
  const fs::path out = arguments.text("--out").value_or(folder);
  make_folder(out);
  const tune::Tunings tunings = tune::read_tunings(folder);
  if (const std::optional<compare::Timings> timings = compare::read_timings(folder))
    return deliver(compare::judge_comparison(run, *timings, tunings), out);
  if (!tunings.empty()) return deliver(tune::judge_tunings(run, tunings), out);
  if (const explain::Explanations explanations = explain::read_explanations(folder); !explanations.empty())
    return deliver(explain::judge_explanations(run, explanations), out);
  return conclude(judge_run(run), out);
}

}  // namespace

Command report_command() {
  std::vector<Option> options{
      {"DIR", "", "The run's folder, or that of each of its shards", true, true},
      {"--out", "DIR", "Write the reports here, not into the run's folder or, for shards, a new one"}};
  std::ranges::move(push_options(), std::back_inserter(options));
  return {
      "report", "Rebuild the reports of a stored run, or merge its shards into one verdict", options,
      "Exit status: as the run's verdict, 0 pass, 1 fail, 3 inconclusive or a shard is missing; or 2 if it cannot\n"
      "be read, or a shard is repeated or of another run.",
      report};
}

}  // namespace heapsoak::cli
