#include "analysis/checks/failures.hpp"

#include <fmt/core.h>

#include "analysis/checks/advice.hpp"
#include "analysis/judge.hpp"
#include "analysis/kinds/command.hpp"
#include "analysis/kinds/wasm.hpp"

namespace heapsoak {
namespace {

Finding finding_of(const ProcessEnd& end, const CellRecord& cell, std::string_view subject = "The process") {
  Finding finding{.message = fmt::format("{} {}.", subject, end.cause),
                  .last_output = end.last_output,
                  .scene = end.scene};
  if (!end.scene.input.empty()) finding.message += fmt::format(" That call's input was {}.", end.scene.input);
  if (end.kind == EndKind::crash) {
    finding.kind = FindingKind::crash;
    finding.advice = !cell.workload.has_calls() && end.cause.starts_with("exited")
                         ? "More of its output is in the run's folder, under logs."
                         : advice_for(FindingKind::crash, cell);
  } else if (end.kind == EndKind::hang) {
    finding.kind = FindingKind::hang;
    finding.advice = cell.workload.has_calls()
                         ? "If a call may rightly take this long, raise call_timeout."
                         : "If an answer may rightly take this long, raise call_timeout.";
  } else if (end.kind == EndKind::memory_limit) {
    finding.kind = FindingKind::memory_limit;
    finding.advice = "If the workload rightly needs this much, raise memory_limit.";
  }
  return finding;
}

void note_counts(const CellRecord& cell, Judgement& judgement) {
  const ProcessState& state = cell.process.state;
  if (cell.workload.traits.is_only_watched) {
    if (const std::string now = state.program.value_or(ProgramState{}).allocator;
        !now.empty() && now != cell.allocator.name)
      judgement.notes.push_back(fmt::format(
          "Its allocator is now {}. The cell takes that name when the config is next read.", now));
    if (cell.counting == nullptr)
      judgement.notes.push_back(
          fmt::format("Its heap is not read, since {}.", state.program->uncounted_because));
    return;
  }
  if (cell.counting == nullptr && state.program) {
    judgement.notes.push_back(
        fmt::format("Allocations are not counted, and this cell's allocator does not serve the program: {}. "
                    "Only its resident size is judged.",
                    state.program->uncounted_because));
  } else if (cell.counting == nullptr) {
    judgement.notes.push_back(
        fmt::format("Allocations are not counted: {}.", cell.workload.traits.uncountable_because));
  } else if (cell.counting == &cell.process) {
    judgement.notes.emplace_back(
        "Allocations are counted in this process, so its times include the counting.");
  }
  if (cell.workload.has_calls() && state.end && state.counts &&
      state.counts->sample.calls() < state.latest.calls()) {
    judgement.notes.push_back(fmt::format("The counts cover the first {} of {}.",
                                          format_count(state.counts->sample.calls()),
                                          format_count(state.latest.calls(), "call")));
  }
  if (const std::string cause = frees_unknown_because(cell); !cause.empty()) {
    judgement.notes.push_back(fmt::format(
        "Live bytes and frees are not known, because the program reaches its allocator in a way that is not counted: {}.",
        cause));
  } else if (state.counts && !state.counts->sample.live_bytes) {
    judgement.notes.emplace_back(
        "Live bytes are not known, because the allocator has no malloc_usable_size.");
  }
}

void note_rate(const CellRecord& cell, const Measures& measures, Judgement& judgement) {
  const Sample& latest = cell.process.state.latest;
  const double running = to_seconds(Duration(latest.running_ns));
  if (!cell.workload.rate || running < 0.5 || !measures.calls_per_second) return;
  const double reached = static_cast<double>(latest.calls()) / running;
  if (static_cast<double>(latest.calls() + 2) < 0.9 * *cell.workload.rate * running) {
    judgement.notes.push_back(fmt::format("It made {} calls a second of the {} asked for.",
                                          format_number(reached), format_number(*cell.workload.rate)));
  }
}

bool is_recent(std::int64_t time_ns, const RunRecord& run) {
  return run.remembers(run.elapsed - Duration(time_ns));
}

// The twin and the young copies run the user's code too.
void judge_other_processes(const CellRecord& cell, Judgement& judgement) {
  const ProcessState& state = cell.process.state;
  if (cell.counting != nullptr && cell.counting != &cell.process &&
      state_of(cell.counting->state) == CellState::failed) {
    const Finding finding =
        finding_of(*cell.counting->state.end, cell,
                   cell.workload.builds ? "The counting build" : "The counting twin, which runs on glibc,");
    // How much memory glibc needs is no fault of this cell, and neither is what the config allows there.
    const bool is_glibcs =
        finding.kind == FindingKind::memory_limit ||
        (!cell.workload.builds && cell.workload.allows(cell.counting->allocator, finding.kind));
    if (!is_glibcs && !judgement.has(finding.kind)) judgement.findings.push_back(finding);
    if (is_glibcs && state_of(state) != CellState::failed) judgement.notes.push_back(finding.message);
  }
  if (cell.counting != nullptr && state.latest.failed_calls == 0 && !state.period) {
    const ProcessState& twin = cell.counting->state;
    if (twin.latest.failed_calls > 0 && is_recent(twin.last_failure_ns, cell.run)) {
      judgement.findings.push_back(
          {.kind = FindingKind::error,
           .message = fmt::format("{} failed in the counting twin alone. {}.",
                                  format_count(twin.latest.failed_calls, "call"), twin.first_failure)});
    }
  }
  if (state.young_crash && is_recent(state.young_crash_ns, cell.run) && !judgement.has(FindingKind::crash))
    judgement.findings.push_back(finding_of(*state.young_crash, cell, "A young copy of the process"));
}

void judge_reloads(const CellRecord& cell, Judgement& judgement) {
  const ProcessState& state = cell.process.state;
  const Reloads& reloads = state.reloads;
  if (!reloads.failure.empty() && is_recent(reloads.failure_time_ns, cell.run)) {
    judgement.findings.push_back(
        {.kind = FindingKind::error,
         .message = fmt::format("The module could not be reloaded, and the loaded one goes on: {}.",
                                reloads.failure)});
  }
  if (reloads.counts.not_unloaded > 0) {
    judgement.notes.push_back(fmt::format(
        "The old module could not be unloaded in {}, and the new one may share its inline statics. "
        "With g++, build it with -fno-gnu-unique.",
        format_count(reloads.counts.not_unloaded, "reload")));
  }
  if (state.period) {
    judgement.notes.emplace_back(
        "A new build was swapped in. Findings, counts per call and call times are of the calls since.");
  }
  if (cell.counting != nullptr && cell.counting->state.fingerprint.build != state.fingerprint.build)
    judgement.notes.emplace_back("Its counting twin runs another build, so counts per call are not known.");
}

void judge_calls(const CellRecord& cell, Judgement& judgement) {
  const ProcessState& state = cell.process.state;
  const Sample& latest = state.latest;
  const Sample start = state.period ? state.period->start : Sample{};
  judge_other_processes(cell, judgement);
  judge_reloads(cell, judgement);
  if (latest.failed_calls > start.failed_calls && is_recent(state.last_failure_ns, cell.run)) {
    judgement.findings.push_back(
        {.kind = FindingKind::error,
         .message =
             fmt::format("{} of {} failed. {}.", format_count(latest.failed_calls - start.failed_calls),
                         format_count(latest.calls() - start.calls(), "call"), state.first_failure)});
  }
  if (latest.age == start.calls()) {
    judgement.doubts.emplace_back("No call was completed.");
  } else if (latest.skipped_calls - start.skipped_calls == latest.calls() - start.calls()) {
    judgement.doubts.emplace_back("Every call skipped its input, so nothing was measured.");
  }
}

}  // namespace

Judgement judge_failures(const CellRecord& cell, const Measures& measures) {
  const ProcessState& state = cell.process.state;
  Judgement judgement;
  if (state.end && state.end->is_failure()) judgement.findings.push_back(finding_of(*state.end, cell));
  (cell.workload.has_calls() ? judge_calls : judge_program)(cell, judgement);
  if (state.end && state.end->kind == EndKind::stopped && !state.end->by_stop_signal)
    judgement.notes.push_back(fmt::format("The process {}.", state.end->cause));
  if (const auto refused = cell.run.health.refused_builds.find(cell.workload.name);
      refused != cell.run.health.refused_builds.end())
    judgement.notes.push_back("Its new build was refused, and the old one goes on: " + refused->second);
  note_counts(cell, judgement);
  note_rate(cell, measures, judgement);
  std::ranges::move(notes_on_wasm(cell, measures), std::back_inserter(judgement.notes));
  return judgement;
}

}  // namespace heapsoak
