#include "analysis/kinds/command.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include "base/process.hpp"

namespace heapsoak {
namespace {

std::string seconds_in(std::int64_t milliseconds) {
  return format_seconds(static_cast<double>(milliseconds) / 1000);
}

void judge_load(const ProgramState& program, Judgement& judgement) {
  if (!program.load_fault.empty()) {
    judgement.findings.push_back(
        {.kind = FindingKind::error,
         .message = program.load_fault,
         .advice = "The program may have been idle, so its figures prove little. Try the load by hand.",
         .last_output = program.load_output});
  } else if (program.load_failures.value_or(0) > 0) {
    judgement.notes.push_back(fmt::format("The load failed in {} of {}.",
                                          format_count(*program.load_failures),
                                          format_count(*program.load_starts, "start")));
  }
  if (program.stalled_ms == 0) return;
  judgement.doubts.push_back(
      fmt::format("The program has done no work for its load in the last {}. "
                  "Either it hangs, or the load does not reach it.",
                  seconds_in(program.stalled_ms)));
}

void judge_workers(const CellRecord& cell, Judgement& judgement) {
  const ProcessState& state = cell.process.state;
  const CrashTally& crashes = state.program->worker_crashes;
  const Duration since = std::chrono::milliseconds(state.latest.age - crashes.last_at_ms);
  if (crashes.count == 0 || !cell.run.remembers(since)) return;
  const std::string death = describe_exit(W_EXITCODE(0, crashes.last_signal));
  const std::string message =
      crashes.count == 1
          ? fmt::format("One of its processes {} after {}.", death, seconds_in(crashes.last_at_ms))
          : fmt::format("{} of its processes crashed. The last {} after {}.", format_count(crashes.count),
                        death, seconds_in(crashes.last_at_ms));
  if (const auto own = std::ranges::find(judgement.findings, FindingKind::crash, &Finding::kind);
      own != judgement.findings.end()) {
    own->message += " " + message;
    return;
  }
  judgement.findings.push_back(
      {.kind = FindingKind::crash,
       .message = message,
       .advice = cell.workload.traits.is_only_watched
                     ? "The program went on without it."
                     : "The program went on without it. Its output is in the run's folder, under logs.",
       .scene = {.signal = signal_name(crashes.last_signal)}});
}

}  // namespace

void judge_program(const CellRecord& cell, Judgement& judgement) {
  const ProcessState& state = cell.process.state;
  if (cell.process.samples.all().empty() && !state.end)
    judgement.doubts.emplace_back(state.started ? "The program is not ready yet."
                                                : "The program has not started.");
  if (!state.program) return;
  const ProgramState& program = *state.program;
  judge_load(program, judgement);
  judge_workers(cell, judgement);
  if (state.end && state.end->kind == EndKind::finished && !state.end->cause.empty())
    judgement.notes.push_back(fmt::format("The program {}.", state.end->cause));
  if (!program.stop_fault.empty()) judgement.notes.push_back(program.stop_fault);
  std::ranges::copy(program.notes, std::back_inserter(judgement.notes));
}

bool has_exited_early(const CellRecord& cell) {
  const ProcessState& state = cell.process.state;
  return has_exited_by_itself(state) && state.time_asked_for &&
         std::chrono::milliseconds(state.latest.age) < *state.time_asked_for / 2;
}

}  // namespace heapsoak
