#include "analysis/judge.hpp"
#include "analysis/shards.hpp"
#include "base/log.hpp"
#include "cli/deliver.hpp"
#include "cli/push_flags.hpp"
#include "export/decisions.hpp"
#include "jobs/baselines.hpp"
#include "jobs/run_folder.hpp"
#include "store/bisection_store.hpp"
#include "store/explanation_store.hpp"
#include "store/isolation_store.hpp"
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
  // One shard alone is a merge too, or a glob that matched nothing else would pass.
  const bool merges = arguments.all("DIR").size() > 1 || (run.plan->shard && run.plan->shard->count > 1);
  const auto conclude = [&, first = folder](auto result) {
    const RunResult& judged = run_in(result);
    if (arguments.has("--why")) {
      std::fputs(render_why(judged).c_str(), stdout);
      return status_of(judged.verdict);
    }
    const fs::path out = merges ? RunFolder(arguments.text("--out"), false, judged.record.started_at).path()
                                : fs::path(arguments.text("--out").value_or(first));
    make_folder(out);
    if constexpr (std::is_same_v<decltype(result), RunResult>) {
      const ExitStatus status = deliver(result, out);
      if (gateway) push(*gateway, result);
      return status;
    } else {
      return deliver(std::move(result), out);
    }
  };
  RunRecord whole;
  if (merges) return conclude(merge_shards(runs, whole));
  const tune::Tunings tunings = tune::read_tunings(folder);
  const explain::Explanations explanations = explain::read_explanations(folder);
  const compare::Timings timings = compare::read_timings(folder).value_or(compare::Timings{});
  if (run.job == JobKind::compare) return conclude(compare::judge_comparison(run, timings, tunings));
  // A job that was killed in its first soak has only that to show.
  if (run.job == JobKind::tune && !tunings.empty()) return conclude(tune::judge_tunings(run, tunings));
  if (run.job == JobKind::explain && !explanations.empty())
    return conclude(explain::judge_explanations(run, explanations));
  if (const std::optional<bisect::Bisection> bisection = bisect::read_bisection(folder))
    return conclude(bisect::BisectResult{judge_run(run), *bisection});
  const isolate::Isolations isolations = isolate::read_isolations(folder);
  if (!isolations.empty()) return conclude(isolate::judge_isolations(run, isolations));
  return conclude(judge_run(run));
}

}  // namespace

Command report_command() {
  std::vector<Option> options{
      {"DIR", "", "The run's folder, or that of each of its shards", true, true},
      {"--why", "", "Print the decisions behind each verdict, and write nothing"},
      {"--out", "DIR", "Write the reports here, not into the run's folder or, for shards, a new one"}};
  std::ranges::move(push_options(), std::back_inserter(options));
  return {
      "report", "Rebuild the reports of a stored run, or merge its shards into one verdict", options,
      "Exit status: as the run's verdict, 0 pass, 1 fail, 3 inconclusive or a shard is missing; or 2 if it cannot\n"
      "be read, or a shard is repeated or of another run.",
      report};
}

}  // namespace heapsoak::cli
