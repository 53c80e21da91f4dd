// The rules about how a cell's processes have ended.
#include <fmt/core.h>
#include <sys/wait.h>

#include "analysis/checks/advice.hpp"
#include "analysis/judge.hpp"
#include "analysis/tune/standing.hpp"
#include "analysis/verdict/cases.hpp"
#include "base/process.hpp"

namespace heapsoak::rules {
namespace {

Finding finding_of(const ProcessEnd& end, const CellRecord& cell, std::string_view subject = "The process") {
  Finding finding{.message = fmt::format("{} {}.", subject, end.cause),
                  .last_output = end.last_output,
                  .scene = end.scene};
  if (!end.scene.input.empty()) finding.message += fmt::format(" That call's input was {}.", end.scene.input);
  if (end.kind == EndKind::crash) {
    finding.kind = FindingKind::crash;
    finding.advice = cell.workload.traits.is_only_watched ? "Its own log may say why."
                     : !cell.workload.has_calls() && end.scene.signal.empty()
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

// A cell has one finding of each such kind, and further ones add their sentence to it.
void add_failure(Ruling& it, Finding finding, const Measurement& measurement = {},
                 bool is_worth_telling = true) {
  const auto same = std::ranges::find(it.judgement.findings, finding.kind, &Finding::kind);
  if (same == it.judgement.findings.end()) {
    it.fail(std::move(finding), measurement);
    return;
  }
  it.decide(Outcome::fail, measurement);
  if (is_worth_telling) same->message += " " + finding.message;
}

const char* advice_on_workers(const CellRecord& cell) {
  return cell.workload.traits.is_only_watched
             ? "The program went on without it."
             : "The program went on without it. Its output is in the run's folder, under logs.";
}

}  // namespace

void own_end(CellCase& it) {
  const std::optional<ProcessEnd>& end = it.state().end;
  if (is_deserted(it.state())) {
    it.decide(Outcome::note);
  } else if (end && end->is_failure()) {
    Finding& finding = it.fail(finding_of(*end, it.cell));
    if (it.program() != nullptr && !it.program()->first_name.empty())
      finding.process = it.program()->first_name;
  } else if (end && end->kind == EndKind::stopped && !end->by_stop_signal) {
    it.note(fmt::format("The process {}.", end->cause));
  } else if (has_exited_by_itself(it.state())) {
    it.note(fmt::format("The program {}.", end->cause));
  } else {
    it.pass();
  }
  if (it.program() != nullptr && !it.program()->stop_fault.empty()) it.note(it.program()->stop_fault);
}

// The twin and the young copies run the user's code too.
void twin(CellCase& it) {
  const CellRecord& cell = it.cell;
  if (cell.counting == nullptr || cell.counting == &cell.process) return;
  const ProcessState& twin = cell.counting->state;
  if (state_of(twin) == CellState::failed) {
    const Finding finding =
        finding_of(*twin.end, cell,
                   cell.workload.builds ? "The counting build" : "The counting twin, which runs on glibc,");
    // How much memory glibc needs is no fault of this cell, and neither is what the config allows there.
    const bool is_glibcs =
        finding.kind == FindingKind::memory_limit ||
        (!cell.workload.builds && cell.workload.allows(cell.counting->allocator, finding.kind));
    if (!is_glibcs) add_failure(it, finding, {}, false);
    if (is_glibcs && state_of(it.state()) != CellState::failed) it.note(finding.message);
  }
  if (it.state().latest.failed_calls == 0 && !it.state().period && twin.latest.failed_calls > 0 &&
      cell.run.remembers_time(twin.last_failure_ns)) {
    it.fail({.kind = FindingKind::error,
             .message = fmt::format("{} failed in the counting twin alone. {}.",
                                    format_count(twin.latest.failed_calls, "call"), twin.first_failure)},
            in_counts(twin.latest.failed_calls));
  }
}

void young_copy(CellCase& it) {
  if (it.state().young_crash && it.cell.run.remembers_time(it.state().young_crash_ns))
    add_failure(it, finding_of(*it.state().young_crash, it.cell, "A young copy of the process"), {}, false);
}

void worker_crashes(CellCase& it) {
  if (it.program() == nullptr) return;
  const CrashTally& crashes = it.program()->worker_crashes;
  if (crashes.count == 0 || !remembers_age(it.cell, crashes.last_at_ms)) return;
  const std::string death = fmt::format("{} after {}", describe_exit(W_EXITCODE(0, crashes.last_signal)),
                                        format_age(crashes.last_at_ms));
  add_failure(it,
              {.kind = FindingKind::crash,
               .message = crashes.count == 1 ? fmt::format("One of its processes {}.", death)
                                             : fmt::format("{} of its processes crashed. The last {}.",
                                                           format_count(crashes.count), death),
               .advice = advice_on_workers(it.cell),
               .process = crashes.last_name,
               .scene = {.signal = signal_name(crashes.last_signal)}},
              in_counts(crashes.count));
}

void worker_exits(CellCase& it) {
  if (it.program() == nullptr) return;
  for (const WorkerExits& exits : it.program()->worker_exits) {
    it.process = exits.name;
    const Measurement failures = share_of_lives(exits.failures, exits.count);
    if (!keep_failing(exits) || !remembers_age(it.cell, exits.last_failure_ms)) {
      it.pass(failures);
      continue;
    }
    const int status = exits.last_wait_status;
    add_failure(
        it,
        {.kind = FindingKind::crash,
         .message = fmt::format(
             "Its {} workers keep failing and being replaced: {} of the last {}. The last {} after {}.",
             exits.name, format_count(exits.failures), format_count(exits.count), describe_exit(status),
             format_age(exits.last_failure_ms)),
         .advice = advice_on_workers(it.cell),
         .scene = {.signal = WIFSIGNALED(status) ? signal_name(WTERMSIG(status)) : ""}},
        failures);
  }
  it.process.clear();
}

// Over all lives of a process that is only watched.
void memory_kills(ClosingCase& it) {
  const CellRecord& cell = it.cell;
  if (!cell.workload.traits.is_only_watched || !cell.process.state.program) return;
  const ProgramState& program = *cell.process.state.program;
  const std::int64_t kills = it.result.measures.totals.memory_kills;
  if (program.memory_kills > 0 && remembers_age(cell, program.last_memory_kill_ms))
    add_failure(it,
                {.kind = FindingKind::memory_limit,
                 .message = "One of its processes was killed by the kernel for want of memory."},
                in_counts(kills), false);
  const auto finding = std::ranges::find(it.result.findings, FindingKind::memory_limit, &Finding::kind);
  if (finding == it.result.findings.end()) return;
  finding->advice = fmt::format("Its limit is {}. If it rightly needs more, raise that of its cgroup.",
                                format_bytes(static_cast<double>(memory_limit_of(cell))));
  if (kills < 2) return;
  finding->message = fmt::format(
      "It is in a loop of kills for want of memory: the kernel has killed it {} times in {}.",
      format_count(kills), format_seconds(to_seconds(cell.run.elapsed_earlier + cell.run.elapsed)));
}

// A census or a profiler takes time and memory of its own, so only a crash is surely the program's.
void second_run(ClosingCase& it) {
  if (!it.later.is_explained) return;
  const explain::Explanation* explanation = it.later.explanation;
  if ((explanation == nullptr || explanation->is_interrupted) && it.cell.run.state == RunState::completed)
    it.doubt("The explanation was interrupted.");
  if (explanation == nullptr) return;
  if (!explanation->failure) return it.pass();
  Finding finding = finding_of(*explanation->failure, it.cell, "In the second run, the process");
  if (finding.kind == FindingKind::crash || it.result.has(finding.kind))
    return add_failure(it, std::move(finding), {}, false);
  const std::string text =
      finding.message + (finding.last_output.empty() ? "" : " It printed:\n" + finding.last_output);
  // A doubt is not shown beside a failure.
  if (!it.result.findings.empty()) it.judgement.notes.push_back(text);
  it.doubt(text);
}

void trials(ClosingCase& it) {
  if (it.later.tuning == nullptr) return;
  const tune::Trial* failed = tune::failed_trial_of(*it.later.tuning, tune::baseline);
  if (failed == nullptr) return it.pass();
  const std::string text = fmt::format("In a trial of it as it stands, the process {}.", failed->failure);
  if (failed->was_deserted) return it.doubt(text);
  it.fail({.kind = FindingKind::error, .message = text});
}

}  // namespace heapsoak::rules
