#include "jobs/resume.hpp"

#include "analysis/judge.hpp"
#include "analysis/restarts/earlier_processes.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "store/run_reader.hpp"
#include "store/timing_store.hpp"
#include "supervisor/process/launch.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

// A daemon goes on with the findings that had lasted, not with those of one look at a young process.
RunResult last_word_on(const RunRecord& stored) {
  if (!stored.plan->serving) return judge_run(stored);
  std::vector<TrendJudgement> trends;
  for (const CellRecord& cell : cells_of(stored))
    trends.emplace_back().findings = cell.process.state.standing;
  return judge_run(stored, trends);
}

const CellResult* find_cell(const RunResult& result, const ProcessRecord& process) {
  const auto found = std::ranges::find_if(result.cells, [&](const CellResult& cell) {
    return cell.record.workload.name == process.workload && cell.record.allocator.name == process.allocator;
  });
  return found != result.cells.end() ? &*found : nullptr;
}

// A run's verdict is about one build of each cell.
void require_same_cells(const fs::path& folder, const RunResult& earlier, const RunRecord& run) {
  const auto refuse = [&](const std::string& why) {
    fail("--resume: {} {}; choose another folder with --out", folder.string(), why);
  };
  if (earlier.record.plan->serving) refuse("belongs to `serve`");
  if (compare::read_timings(folder)) refuse("holds a comparison");
  for (const CellRecord& cell : cells_of(run)) {
    const CellResult* before = find_cell(earlier, cell.process);
    const std::string name = fmt::format("{} on {}", cell.workload.name, cell.allocator.name);
    if (before == nullptr) refuse("has no cell " + name);
    if (before->record.process.state.fingerprint != cell.process.state.fingerprint)
      refuse(fmt::format("has another build or setting of {}", name));
  }
  if (earlier.cells.size() != run.plan->cell_count()) refuse("has cells that this run leaves out");
}

// Those of earlier releases cover secrets.
void update_fingerprints(RunRecord& stored, const RunRecord& run, const PreparedWorkloads& prepared) {
  for (const ProcessRecord& process : run.processes) {
    for (const Secrets secrets : {Secrets::named_masked, Secrets::included}) {
      const std::uint64_t unmasked = fingerprint_in(run, prepared, process, secrets).setting;
      for (ProcessRecord& earlier : stored.processes) {
        std::uint64_t& setting = earlier.state.fingerprint.setting;
        if (setting == unmasked) setting = process.state.fingerprint.setting;
      }
    }
  }
}

bool shorten(const RunResult& earlier, RunRecord& run) {
  Plan plan = *run.plan;
  std::optional<std::int64_t> fewest_calls;
  for (const CellResult& cell : earlier.cells) {
    if (cell.state != CellState::failed && cell.state != CellState::unable)
      fewest_calls = std::min(cell.measures.totals.calls, fewest_calls.value_or(cell.measures.totals.calls));
  }
  const bool is_over = (plan.duration && run.elapsed_earlier >= *plan.duration) ||
                       (plan.calls && fewest_calls.value_or(*plan.calls) >= *plan.calls);
  if (is_over && earlier.record.state == RunState::completed) return false;
  if (plan.duration) plan.duration = std::max<Duration>(*plan.duration - run.elapsed_earlier, 1s);
  if (plan.calls) plan.calls = std::max<std::int64_t>(*plan.calls - fewest_calls.value_or(0), 1);
  run.plan = std::move(plan);
  return true;
}

}  // namespace

bool take_over(const fs::path& folder, const PreparedWorkloads& prepared, RunRecord& run) {
  for (ProcessRecord& process : run.processes)
    process.state.fingerprint = fingerprint_in(run, prepared, process);
  std::optional<RunRecord> stored = read_run_to_resume(folder);
  if (!stored) return true;
  if (run.plan->serving && !stored->plan->serving) {
    fail(
        "{} holds the results of `run`, `exec` or `compare`, which `serve` would replace; choose another folder with --out",
        folder.string());
  }
  update_fingerprints(*stored, run, prepared);
  const RunResult earlier = last_word_on(*stored);
  run.elapsed_earlier = stored->elapsed_earlier + stored->elapsed;
  if (!run.plan->serving) {
    require_same_cells(folder, earlier, run);
    if (!shorten(earlier, run)) {
      log::info(fmt::format("The run in {} is complete, so this is its report.", folder.string()));
      return false;
    }
  }
  for (ProcessRecord& process : run.processes) {
    const CellResult* before = process.role == Role::timed ? find_cell(earlier, process) : nullptr;
    if (before == nullptr) continue;
    process.state.past = earlier_processes_after(*before, process.state.fingerprint);
    // Its ticks have another length.
    if (stored->clock.kind != run.clock.kind) process.state.past.totals.latency = {};
  }
  log::info(
      fmt::format("Going on after {}, with new processes.", format_seconds(to_seconds(run.elapsed_earlier))));
  return true;
}

}  // namespace heapsoak
