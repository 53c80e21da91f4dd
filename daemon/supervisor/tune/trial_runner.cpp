#include "supervisor/tune/trial_runner.hpp"

#include <fmt/format.h>

#include "analysis/verdict/cases.hpp"
#include "probe/preloads.hpp"
#include "supervisor/process/worker_process.hpp"

namespace heapsoak::tune {
namespace {

using namespace std::chrono_literals;

// A worker stands still for each of its samples, and a command does not.
constexpr std::int64_t samples_of_worker = 40;
constexpr std::int64_t samples_of_command = 100;
constexpr std::int64_t least_stride_ms = 5;
constexpr Duration time_between_looks = 20ms;

protocol::Command turn_for(const Work& work, std::int64_t length) {
  if (work.unit == WorkUnit::calls)
    return {.until_call = length, .sample_stride = std::max<std::int64_t>(1, length / samples_of_worker)};
  const std::int64_t expected_ms = from_seconds(work.seconds_per_unit * static_cast<double>(length)) / 1ms;
  return {.until_call = protocol::no_end,
          .sample_stride = std::max(least_stride_ms, expected_ms / samples_of_command)};
}

std::string failure_in(const ProcessState& state) {
  if (state.end && state.end->is_failure()) return state.end->cause;
  if (state.latest.failed_calls > 0) return "had " + format_count(state.latest.failed_calls, "failed call");
  const ProgramState program = state.program.value_or(ProgramState{});
  if (program.worker_crashes.count > 0) return "had a child that crashed";
  if (std::ranges::any_of(program.worker_exits, keep_failing)) return "had workers that kept failing";
  // A load may fail while a program without a readiness check starts.
  if (!program.load_fault.empty()) return "made its load fail";
  return program.stalled_ms > 0 ? "stopped working for its load" : "";
}

void note_times(Trial& trial, const ProcessState& state, const Work& work, const CallClock& clock) {
  const ProgramState program = state.program.value_or(ProgramState{});
  if (work.unit == WorkUnit::calls && state.latency.total_ticks > 0)
    trial.wall_seconds = static_cast<double>(state.latency.total_ticks) * clock.seconds_per_tick;
  if (work.unit == WorkUnit::milliseconds || !program.work_wall_ns) return;
  trial.wall_seconds = to_seconds(Duration(*program.work_wall_ns));
  if (*program.work_cpu_ns > 0) trial.cpu_seconds = to_seconds(Duration(*program.work_cpu_ns));
}

}  // namespace

TrialRunner::TrialRunner(const Launcher& launcher, const PreparedWorkload& prepared,
                         const JobRequests& requests, fs::path log_folder)
    : launcher_(launcher), prepared_(prepared), requests_(requests), log_folder_(std::move(log_folder)) {
  loop_.on_request(requests, Request::stop, [this] {
    if (on_stop_) on_stop_();
  });
}

Trial TrialRunner::run(const Candidate& candidate, const Work& work, std::int64_t length, Duration longest,
                       TrialTerms terms, const TrialObserver* observer) {
  const auto is_stopped = [this] { return requests_.count(Request::stop) > 0; };
  if (is_stopped()) throw Interruption{};
  terms.load_runs = work.unit == WorkUnit::load_runs ? length : 0;
  if (candidate.purge_every_seconds) {
    terms.preload = purge_library;
    terms.variables[purge_variable] = std::to_string(from_seconds(*candidate.purge_every_seconds).count());
  }
  LaunchOrder order = prepared_.order_for(candidate.allocator, Role::timed);
  order.trial = terms;

  Trial trial{.length = length};
  OutputLog log(log_folder_ / log_name(workload().name, candidate.allocator.name + " in trials", false));
  const WorkerEvents events{.sample =
                                [&](const Sample& sample) {
                                  if (sample.resident_bytes)
                                    trial.course.push_back({to_seconds(Duration(sample.running_ns)),
                                                            *sample.resident_bytes.number()});
                                },
                            .output = [&](std::string_view bytes) { log.append(bytes); }};
  const Callback resume = [this] { loop_.stop(); };
  const Duration start = monotonic_now();
  state_ = {};
  WorkerProcess process(loop_, launcher_.launch(order), state_, start, events, resume);
  // A program gets its time to stop, unless the user asks twice.
  bool is_working = false;
  on_stop_ = [&] {
    if (is_working && requests_.count(Request::stop) == 1) process.halt();
    if (!is_working || requests_.count(Request::stop) > 1) process.kill(EndKind::stopped, "was stopped");
  };
  // A program may wait for its observer before it is ready, or while it ends.
  Timer looks(loop_);
  const Callback look = [&] {
    if (!process.ended()) observer->look(process.pid());
    looks.after(time_between_looks, look);
  };
  if (observer != nullptr) looks.after(time_between_looks, look);
  loop_.run();

  is_working = true;
  bool is_late = false;
  Timer deadline(loop_);
  deadline.after(work.unit == WorkUnit::milliseconds ? length * Duration(1ms) : longest, [&] {
    is_late = work.unit != WorkUnit::milliseconds;
    process.halt();
  });
  process.take_turn(turn_for(work, length), resume);
  loop_.run();
  deadline.cancel();
  if (observer != nullptr && !process.ended()) observer->last_look(process.pid());
  process.finish(resume);
  loop_.run();
  on_stop_ = {};
  if (is_stopped()) throw Interruption{};

  trial.seconds = to_seconds(monotonic_now() - start);
  trial.failure = failure_in(state_);
  trial.reached_limit = state_.end->kind == EndKind::memory_limit;
  trial.peak_resident_bytes = state_.latest.peak_resident_bytes.number();
  if (trial.failure.empty() && is_late)
    trial.failure = "had not done its work after " + format_seconds(to_seconds(longest));
  if (trial.failure.empty() && work.unit == WorkUnit::load_runs && has_exited_by_itself(state_))
    trial.failure = "exited before its load had ended";
  if (trial.failure.empty()) note_times(trial, state_, work, launcher_.clock);
  return trial;
}

SettingsListing TrialRunner::list_settings(const AllocatorPlan& allocator) {
  SettingsListing found;
  const PreflightRun run(
      loop_, {listing_of(launcher_, allocator, [&](const SettingsListing& listing) { found = listing; })},
      [this] { loop_.stop(); });
  loop_.run();
  return found;
}

}  // namespace heapsoak::tune
