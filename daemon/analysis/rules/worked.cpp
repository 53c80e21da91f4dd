// The rules about whether a cell did the work that it was to be judged under.
#include <fmt/core.h>

#include "analysis/gate/profile.hpp"
#include "analysis/measures.hpp"
#include "analysis/verdict/cases.hpp"
#include "base/text.hpp"

namespace heapsoak::rules {
namespace {

void note_rate(CellCase& it) {
  const Sample& latest = it.state().latest;
  const double running = to_seconds(Duration(latest.running_ns));
  const std::optional<double>& rate = it.cell.workload.rate;
  if (!rate || running < 0.5 || !it.measures.calls_per_second) return;
  const double reached = static_cast<double>(latest.calls()) / running;
  if (static_cast<double>(latest.calls() + 2) < 0.9 * *rate * running)
    it.note(fmt::format("It made {} calls a second of the {} asked for.", format_number(reached),
                        format_number(*rate)),
            {Unit::count, reached, rate});
}

// Replies tell the work best. Their sizes may change with the build.
bool keeps_pace(ClosingCase& it, const gate::Reference& reference, const gate::Served& now) {
  const gate::Served before = reference.profile.served;
  const bool by_replies = before.replies_per_second > 0 && now.replies_per_second;
  const std::optional<double> old_pace = by_replies ? before.replies_per_second : before.bytes_per_second;
  const std::optional<double> pace = by_replies ? now.replies_per_second : now.bytes_per_second;
  if (!(old_pace > 0) || !pace) return true;
  const Measurement share{Unit::ratio, *pace / *old_pace, threshold::share_of_baselines_work};
  if (share.measured >= share.threshold) {
    it.pass(share);
    return true;
  }
  const auto show = [&](double value) {
    return by_replies ? format_number(value) + " requests" : format_bytes(value);
  };
  it.doubt(fmt::format("It served {} a second, down from {} in {}, so it was not put to the same test. "
                       "If that is as it should be, `heapsoak accept` this run.",
                       show(*pace), show(*old_pace), reference.run),
           share);
  return false;
}

}  // namespace

void reloads(CellCase& it) {
  if (const auto refused = it.cell.run.health.refused_builds.find(it.cell.workload.name);
      refused != it.cell.run.health.refused_builds.end())
    it.note("Its new build was refused, and the old one goes on: " + refused->second);
  const Reloads& reloads = it.state().reloads;
  if (!reloads.failure.empty() && it.cell.run.remembers_time(reloads.failure_time_ns)) {
    it.fail({.kind = FindingKind::error,
             .message = fmt::format("The module could not be reloaded, and the loaded one goes on: {}.",
                                    reloads.failure)},
            in_counts(reloads.counts.failed));
  }
  if (reloads.counts.not_unloaded > 0) {
    it.note(fmt::format(
        "The old module could not be unloaded in {}, and the new one may share its inline statics. "
        "With g++, build it with -fno-gnu-unique.",
        format_count(reloads.counts.not_unloaded, "reload")));
  }
  if (it.state().period)
    it.note("A new build was swapped in. Findings, counts per call and call times are of the calls since.");
  if (it.cell.counting != nullptr &&
      it.cell.counting->state.fingerprint.build != it.state().fingerprint.build)
    it.note("Its counting twin runs another build, so counts per call are not known.");
}

void calls(CellCase& it) {
  if (!it.cell.workload.has_calls()) return;
  const ProcessState& state = it.state();
  const Sample start = state.period ? state.period->start : Sample{};
  const std::int64_t made = state.latest.calls() - start.calls();
  const std::int64_t failed = state.latest.failed_calls - start.failed_calls;
  if (failed > 0 && it.cell.run.remembers_time(state.last_failure_ns)) {
    it.fail({.kind = FindingKind::error,
             .message = fmt::format("{} of {} failed. {}.", format_count(failed), format_count(made, "call"),
                                    state.first_failure)},
            in_counts(failed, 0));
  } else if (made == 0) {
    it.doubt("No call was completed.", in_counts(made));
  } else if (state.latest.skipped_calls - start.skipped_calls == made) {
    it.doubt("Every call skipped its input, so nothing was measured.", in_counts(0));
  } else {
    it.pass(in_counts(made));
  }
  note_rate(it);
}

void started(CellCase& it) {
  if (it.cell.workload.has_calls()) return;
  if (!it.cell.process.samples.all().empty() || it.state().end) return it.pass();
  it.doubt(it.state().started ? "The program is not ready yet." : "The program has not started.");
}

void neighbours(CellCase& it) {
  if (!is_deserted(it.state())) return;
  const ProcessEnd& end = *it.state().end;
  const std::string text = fmt::format(
      "The program {}.{}", end.cause, end.last_output.empty() ? "" : " The last output:\n" + end.last_output);
  // A doubt is not shown beside a failure.
  if (!it.judgement.findings.empty()) it.judgement.notes.push_back(text);
  it.doubt(text);
}

void load_runs(CellCase& it) {
  const ProgramState* program = it.program();
  if (program == nullptr || !program->load_starts) return;
  const Measurement failures = in_counts(program->load_failures.value_or(0));
  if (!program->load_fault.empty()) {
    it.fail({.kind = FindingKind::error,
             .message = program->load_fault,
             .advice = "The program may have been idle, so its figures prove little. Try the load by hand.",
             .last_output = program->load_output},
            failures);
  } else if (!program->loads_not_run.empty()) {
    it.doubt(fmt::format(
        "Its loads take turns, and {} had none, since the one before has not ended. Make each a short run.",
        printable(join(program->loads_not_run, ", "))));
  } else if (failures.measured > 0) {
    it.note(fmt::format("The load failed in {} of {}.", format_count(*program->load_failures),
                        format_count(*program->load_starts, "start")),
            failures);
  } else {
    it.pass(failures);
  }
}

void lock_cycle(CellCase& it) {
  if (it.program() == nullptr || !it.program()->lock_cycle) return;
  const LockCycle& cycle = *it.program()->lock_cycle;
  const std::string who =
      cycle.threads == 1 ? fmt::format("A thread of {} waits for a lock that it holds itself", cycle.process)
                         : fmt::format("{} threads of {} each wait for a lock that another of them holds",
                                       cycle.threads, cycle.process);
  it.fail(
      {.kind = FindingKind::hang,
       .message = fmt::format("{}, since before {} into the run.", who, format_age(cycle.seen_at_ms)),
       .advice =
           "Take the locks in one order. `gdb -p PID -batch -ex 'thread apply all bt'` shows where each waits.",
       .process = cycle.process},
      in_counts(cycle.threads));
}

void load_reaches(CellCase& it) {
  const ProgramState* program = it.program();
  // Without its service it can do no work.
  if (program == nullptr || !program->load_starts || is_deserted(it.state())) return;
  if (!program->idle_loads.empty())
    return it.doubt(fmt::format("The program does no work during the turns of the load {}. Try that by hand.",
                                printable(join(program->idle_loads, " or "))));
  if (program->reach == Reach::shown) return it.pass();
  const Duration age = std::chrono::milliseconds(it.state().latest.age);
  if (age < threshold::time_to_reach) return it.decide(Outcome::note);
  if (program->reach == Reach::unknown)
    return it.note(
        "The load makes no connection to the program, so whether it gives it any work is not known.");
  it.doubt(
      program->reach == Reach::stranger
          ? fmt::format("The load's port {} is served by {}", program->strangers_port,
                        it.cell.workload.traits.is_only_watched
                            ? "a process that is not watched, and nothing has connected to the program."
                            : "a process that heapsoak did not start, and nothing has "
                              "connected to the program. Stop that process, or give both {port}.")
          : fmt::format(
                "The load has not reached the program: in {} nothing has connected to it, and it shows no other work. "
                "Try the load by hand.",
                format_seconds(to_seconds(age))));
}

// Of all that are remembered, or of the later half of those.
void replies(CellCase& it) {
  const std::span<const Sample> samples = it.cell.process.samples.within(it.cell.run.detailed_span());
  const Sample* last = last_with(samples, &Sample::replies);
  if (last == nullptr || *last->replies == 0) return;
  std::optional<Measurement> worst;
  for (const Sample* since : {samples.data(), samples.data() + (last - samples.data()) / 2}) {
    const std::int64_t all = *last->replies - since->replies.value_or(0);
    const std::int64_t errors = last->error_replies.value_or(0) - since->error_replies.value_or(0);
    if (all < threshold::fewest_replies) continue;
    worst = {Unit::ratio, static_cast<double>(errors) / static_cast<double>(all),
             threshold::share_of_error_replies};
    if (worst->measured <= worst->threshold) continue;
    return it.doubt(
        fmt::format("{} of its {}{} HTTP replies were 5xx errors, so its usual paths were hardly taken.",
                    format_count(errors), since == samples.data() ? "" : "last ", format_count(all)),
        *worst);
  }
  if (worst) it.pass(*worst);
}

void progress(CellCase& it) {
  const ProgramState* program = it.program();
  if (program == nullptr || program->stalled_ms == 0) return;
  it.doubt(
      fmt::format(
          "The program has done no work for its load in the last {}. Either it hangs, or the load does not reach it.",
          format_age(program->stalled_ms)),
      {Unit::seconds, static_cast<double>(program->stalled_ms) / 1000});
}

void work_served(ClosingCase& it) {
  if (!it.result.baseline || !it.result.baseline->left_out.empty()) return;
  const gate::Profile now = gate::profile_of(it.cell, it.result.measures);
  for (const gate::Reference& reference : gate::references_of(it.cell)) {
    if (gate::changes_between(reference.profile, now).memory_compares &&
        !keeps_pace(it, reference, now.served))
      return;
  }
}

void whole_run(ClosingCase& it) {
  if (it.cell.run.state == RunState::interrupted) it.doubt("The run was interrupted.");
}

}  // namespace heapsoak::rules
