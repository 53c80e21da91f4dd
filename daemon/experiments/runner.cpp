#include "experiments/runner.hpp"

#include <fmt/format.h>

#include "analysis/verdict/cases.hpp"
#include "probe/preloads.hpp"

namespace heapsoak::experiments {
namespace {

using namespace std::chrono_literals;
using tune::Trial;
using tune::Work;
using tune::WorkUnit;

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

pid_t ancestor_in(const ProcessState& state, const WorkerProcess& worker) {
  return state.program && state.program->container_process != 0 ? state.program->container_process
                                                                : worker.pid();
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

Runner::Runner(Launcher launcher, const PreparedWorkloads& prepared, const JobRequests& requests,
               fs::path folder)
    : launcher_(std::move(launcher)), prepared_(prepared), requests_(requests), folder_(std::move(folder)) {
  launcher_.style = LaunchStyle::stepped;
  loop_.on_request(requests, Request::stop, [this] {
    if (!wind_down_) throw Interruption{};
    wind_down_();
  });
}

void Runner::wait() {
  if (!wind_down_ && requests_.count(Request::stop) > 0) throw Interruption{};
  loop_.run();
}

Trial Runner::run(const TrialOrder& order) {
  const tune::Candidate& candidate = order.candidate;
  const Work& work = order.work;
  if (requests_.count(Request::stop) > 0) throw Interruption{};
  TrialTerms terms = order.terms;
  terms.load_runs = work.unit == WorkUnit::load_runs ? order.length : 0;
  if (candidate.purge_every_seconds) {
    terms.preload = purge_library;
    terms.variables[purge_variable] = fmt::format("{}", *candidate.purge_every_seconds);
  }
  LaunchOrder launch = prepared(order.workload).order_for(candidate.allocator, Role::timed);
  launch.trial = terms;

  Trial trial{.length = order.length};
  OutputLog log(log_folder() / log_name(order.workload.name, candidate.allocator.name + " in trials", false));
  const WorkerEvents events{.sample = [&](const Sample& sample) {
    if (sample.resident_bytes)
      trial.course.push_back({to_seconds(Duration(sample.running_ns)), *sample.resident_bytes.number()});
  }};
  const Duration start = monotonic_now();
  state_ = {};
  // A program may wait for its observer before it is ready, or while it ends.
  Timer looks(loop_);
  const std::function<void(WorkerProcess&)> look_soon = [&](WorkerProcess& worker) {
    if (order.observer == nullptr) return;
    looks.after(time_between_looks, [&] {
      if (!worker.ended()) order.observer->look(ancestor_in(state_, worker));
      look_soon(worker);
    });
  };
  FreshProcess process(*this, launcher_.launch(launch), state_, log, events, start, look_soon);
  WorkerProcess& worker = process.worker();
  // A program gets its time to stop, unless the user asks twice.
  wind_down_ = [&] {
    worker.halt();
    if (requests_.count(Request::stop) > 1) worker.kill(EndKind::stopped, "was stopped");
  };
  bool is_late = false;
  Timer deadline(loop_);
  deadline.after(work.unit == WorkUnit::milliseconds ? order.length * Duration(1ms) : order.longest, [&] {
    is_late = work.unit != WorkUnit::milliseconds;
    worker.halt();
  });
  process.take_turn(turn_for(work, order.length));
  deadline.cancel();
  if (order.observer != nullptr && !worker.ended()) order.observer->last_look(ancestor_in(state_, worker));
  process.finish();
  wind_down_ = {};
  if (requests_.count(Request::stop) > 0) throw Interruption{};

  trial.seconds = to_seconds(monotonic_now() - start);
  trial.failure = failure_in(state_);
  trial.was_deserted = is_deserted(state_);
  trial.reached_limit = state_.end->kind == EndKind::memory_limit;
  trial.peak_resident_bytes = state_.latest.peak_resident_bytes.number();
  if (trial.failure.empty() && is_late)
    trial.failure = "had not done its work after " + format_seconds(to_seconds(order.longest));
  if (trial.failure.empty() && work.unit == WorkUnit::load_runs && has_exited_by_itself(state_))
    trial.failure = "exited before its load had ended";
  if (trial.failure.empty()) note_times(trial, state_, work, launcher_.clock);
  return trial;
}

FreshProcess::FreshProcess(Runner& runner, const Launch& launch, ProcessState& state, OutputLog& log,
                           WorkerEvents events, Duration origin,
                           const std::function<void(WorkerProcess&)>& while_starting)
    : runner_(runner),
      process_(runner.loop(), launch, state, origin, with_own_events(std::move(events), log),
               runner.resume()) {
  if (while_starting) while_starting(process_);
  runner_.wait();
}

WorkerEvents FreshProcess::with_own_events(WorkerEvents events, OutputLog& log) {
  events.turn_done = [this](const protocol::TurnDone& done) { done_ = done; };
  events.output = [&log](std::string_view bytes) { log.append(bytes); };
  return events;
}

std::optional<protocol::TurnDone> FreshProcess::take_turn(const protocol::Command& turn) {
  done_.reset();
  process_.take_turn(turn, runner_.resume());
  runner_.wait();
  process_.refresh();
  return process_.ended() ? std::nullopt : done_;
}

void FreshProcess::finish() {
  process_.finish(runner_.resume());
  runner_.wait();
}

}  // namespace heapsoak::experiments
