#include "supervisor/cells/cell_process.hpp"

#include <fmt/core.h>
#include "probe/crashed_children.hpp"

namespace heapsoak {
namespace {

constexpr std::size_t remembered_turns = 8;
// It is less than the 10 seconds after which `docker stop` kills.
constexpr Duration grace_to_stop = std::chrono::seconds(4);

}  // namespace

CellProcess::CellProcess(SoakContext& context, const PreparedWorkload& prepared, AllocatorPlan allocator,
                         ProcessRecord& record, Callback changed)
    : context_(context),
      prepared_(prepared),
      workload_(prepared.workload()),
      allocator_(std::move(allocator)),
      record_(record),
      changed_(std::move(changed)),
      end_limit_(context.loop) {
  if (workload_.traits.found_by.empty())
    log_.emplace(context.log_folder / log_name(workload_.name, allocator_.name, is_twin()));
}

void CellProcess::start(const Callback& ready) {
  WorkerEvents events{
      .sample = [this](const Sample& sample) { on_sample(sample); },
      .group_sample = [this](const protocol::GroupSample& group) { on_group_sample(group); },
      .checkpoint =
          [this](const LatencyCheckpoint& point) {
            record_.checkpoints.push_back(point);
            context_.writer.add(record_, point);
          },
      .turn_done = [this](const protocol::TurnDone& done) { on_turn_done(done); },
      .reloaded = [this](const auto& outcome, const auto& problem) { on_reloaded(outcome, problem); },
      .output = [this](std::string_view bytes) { log_->append(bytes); },
      .ended = [this] { on_ended(); }};
  Launch launch = context_.launcher.launch(prepared_.order_for(allocator_, record_.role));
  record_.state.fingerprint.build = build_asked_for_ = prepared_.build();
  if (!workload_.traits.found_by.empty()) {
    // Services come and go.
    record_.state.time_asked_for.reset();
    seat_.emplace(*context_.host_watcher, launch, record_.state, std::move(events));
    return;
  }
  if (is_twin() && !launch.module.named.empty() && workload_.wants_sites && context_.run.plan->checks.trend)
    sites_ = std::make_unique<TwinSites>(launch, workload_.known_sites);
  worker_.emplace(context_.loop, launch, record_.state, context_.origin, std::move(events), ready);
}

void CellProcess::notice_build() {
  if (alive() && std::exchange(build_asked_for_, prepared_.build()) != prepared_.build())
    reload_is_due_ = true;
}

void CellProcess::tell(void (*say)(std::string_view), const std::string& news) const {
  say(fmt::format("{} on {}: the {} {}", workload_.name, allocator_.name,
                  is_twin() ? "counting twin" : "process", news));
}

void CellProcess::on_reloaded(const protocol::Reloaded& outcome, const std::string& problem) {
  Reloads& reloads = record_.state.reloads;
  reloads.counts.took_ns += outcome.took_ns;
  if (!outcome.done) {
    ++reloads.counts.failed;
    reloads.failure_time_ns = context_.elapsed().count();
    if (std::exchange(reloads.failure, problem) == problem) return;
    context_.writer.mark_urgent(record_);
    return tell(log::warn, "could not reload its module: " + problem);
  }
  reloads.note({outcome.calls, outcome.new_build});
  if (outcome.old_was_kept && ++reloads.counts.not_unloaded == 1)
    tell(log::warn, "could not unload its old module");
  // It may have started just as the module changed, and so have had the new build all along.
  if (outcome.new_build || build_asked_for_ == prepared_.build())
    record_.state.fingerprint.build = prepared_.build();
  period_is_due_ = outcome.new_build;
}

void CellProcess::look_for_sites(std::int64_t calls) {
  if (!sites_) return;
  sites_->look(calls);
  record_.state.sites = sites_->current(false);
  record_.state.known = sites_->known_growth();
}

void CellProcess::on_sample(const Sample& sample) {
  if (std::exchange(period_is_due_, false)) {
    refresh();
    record_.begin_period(sample);
    if (sites_) sites_->begin_period(sample.age);
    context_.writer.mark_urgent(record_);
    if (!is_twin())
      tell(log::info, fmt::format("runs the new build from call {}", format_count(sample.age + 1)));
  }
  record_.add(sample, context_.run.detailed_span());
  // In a run by calls one turn can be all of it. Otherwise samples come together, at the end of their turn.
  if (context_.run.plan->calls) look_for_sites(sample.age);
  context_.writer.add(record_, sample);
  context_.writer.mark_changed(record_);
}

void CellProcess::on_group_sample(const protocol::GroupSample& group) {
  SampleHistory<Sample>& history = record_.group_samples[group.group];
  const std::size_t before = history.all().size();
  history.add(group.sample, context_.run.detailed_span());
  context_.writer.add(record_, group.group, history.all(), history.all().size() < before);
}

void CellProcess::on_turn_done(const protocol::TurnDone& done) {
  const Sample& before = last_turn_.reading;
  if (done.reading.age > before.age && done.reading.running_ns > before.running_ns) {
    calls_per_running_second_ = static_cast<double>(done.reading.age - before.age) /
                                to_seconds(Duration(done.reading.running_ns - before.running_ns));
  }
  last_turn_ = done;
  look_for_sites(done.reading.age);
  // A command can turn out not to be countable after all.
  if (record_.state.program && !record_.state.program->uncounted_because.empty()) {
    recent_counts_.clear();
    record_.state.counts.reset();
  } else if (done.reading.allocations || done.reading.live_bytes) {
    if (!recent_counts_.empty() && recent_counts_.back().sample.age == done.reading.age)
      recent_counts_.pop_back();
    if (recent_counts_.size() == remembered_turns) recent_counts_.pop_front();
    recent_counts_.push_back({done.reading, done.sizes});
  }
  context_.writer.mark_changed(record_);
  changed_();
}

void CellProcess::on_ended() {
  if (sites_) record_.state.profile = sites_->last_profile();
  if (sites_) record_.state.sites = std::exchange(sites_, nullptr)->current(true);
  ProcessEnd& end = *record_.state.end;
  // A service manager sends its signal to every process at once.
  if (end.by_stop_signal && context_.run.state != RunState::running)
    end = {.kind = EndKind::stopped, .cause = "was stopped", .by_stop_signal = true};
  if (end.is_failure()) tell(log::warn, end.cause);
  context_.writer.mark_urgent(record_);
  changed_();
  context_.process_ended();
}

void CellProcess::take_turn(protocol::Command turn, const Callback& done) {
  if (std::exchange(reload_is_due_, false)) turn.reload_first = 1;
  if (workload_.schedule == Schedule::rounds) {
    refresh();
    latency_before_ = record_.state.latency;
  }
  worker_->take_turn(turn, done);
}

void CellProcess::compare_with_young(std::int64_t calls, const Callback& done) {
  const auto measuring = [this] {
    if (workload_.schedule == Schedule::rounds) return;
    refresh();
    latency_before_ = record_.state.latency;
  };
  const auto record = [this, done, start = context_.elapsed(), build = prepared_.build()] {
    refresh();
    const std::optional<double> aged = record_.state.latency.since(latency_before_).typical();
    const std::optional<double> young = young_->stretch().typical();
    if (aged && young > 0 && build == prepared_.build()) {
      const YoungComparison comparison{record_.state.latest.age, context_.elapsed().count(),
                                       young_generation_, *aged, *young};
      record_.add(comparison, context_.run.detailed_span());
      context_.writer.add(record_, comparison);
    }
    note_young_end();
    comparing_time_ += context_.elapsed() - start;
    comparing_ = false;
    done();
    for (const Callback& waiter : std::exchange(comparison_waiters_, {})) when_idle(waiter);
  };
  comparing_ = true;
  ++young_generation_;
  young_.emplace(context_, context_.launcher.launch(prepared_.order_for(allocator_, Role::young)), calls,
                 measuring, record);
}

// One that merely refuses to run may mind that the cell's own process holds a lock or a port.
void CellProcess::note_young_end() {
  const std::optional<ProcessEnd>& end = young_->end();
  if (!end || end->kind != EndKind::crash || !probe::is_crash_signal(signal_number(end->scene.signal)))
    return;
  record_.state.young_crash = end;
  record_.state.young_crash_ns = context_.elapsed().count();
  context_.writer.mark_urgent(record_);
}

void CellProcess::test_slowdown(std::int64_t calls, const SlowdownSuspicion& suspicion,
                                const Callback& done) {
  const Callback conclude = [this, done] {
    record_.state.slowdown_test = tester_->ratios_to_young();
    record_.state.warm_slowdown_test = tester_->ratios_to_warm();
    context_.writer.mark_urgent(record_);
    done();
  };
  take_turn({.sample_at_end = 1, .full_sample_at_end = 1}, [this, calls, suspicion, conclude] {
    worker_->stop_recording();
    tester_ = std::make_unique<SlowdownTester>(
        context_, *worker_, context_.launcher.launch(prepared_.order_for(allocator_, Role::young)), calls,
        suspicion, conclude);
  });
}

void CellProcess::halt_turn() {
  if (worker_) worker_->halt();
}

void CellProcess::halt_all() {
  halt_turn();
  if (comparing_) young_->halt();
}

void CellProcess::give_up_start() {
  if (alive()) worker_->give_up_start();
}

void CellProcess::when_idle(const Callback& done) {
  if (comparing_) return comparison_waiters_.push_back(done);
  if (worker_) return worker_->when_idle(done);
  context_.loop.post(done);
}

void CellProcess::finish(const Callback& done) {
  if (sites_) sites_->note_last_heap();
  if (seat_) return seat_->finish(done);
  if (worker_ && !std::exchange(finishing_, true)) return worker_->finish(done);
  when_idle(done);
}

void CellProcess::dismiss(const Callback& at_rest) {
  dismissed_ = true;
  limit_time_to_end();
  halt_all();
  when_idle([this, at_rest] { finish(at_rest); });
}

void CellProcess::limit_time_to_end() {
  end_limit_.after(grace_to_stop + workload_.traits.time_to_stop, [this] { kill(); });
}

void CellProcess::apply_limits() {
  if (worker_ && alive())
    worker_->set_limits(context_.run.plan->memory_limit, context_.run.plan->call_timeout);
}

void CellProcess::kill() {
  if (comparing_) young_->kill();
  if (tester_) tester_->kill();
  if (seat_) seat_->end({});
  if (worker_) worker_->kill(EndKind::stopped, "was still busy when the soak was stopped, and was killed");
}

HeapProfile CellProcess::heap_profile() const {
  return sites_ ? sites_->profile_now()
                : record_.state.live_profile.value_or(record_.state.profile.value_or(HeapProfile{}));
}

void CellProcess::refresh() {
  if (worker_) worker_->refresh();
}

}  // namespace heapsoak
