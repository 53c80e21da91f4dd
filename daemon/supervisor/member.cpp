#include "supervisor/member.hpp"

#include <fmt/core.h>

namespace heapsoak {
namespace {

constexpr std::size_t remembered_turns = 8;

}  // namespace

Member::Member(SoakContext& context, const WorkloadPlan& workload, const AllocatorPlan& allocator,
               ProcessRecord& record, int inputs, Callback changed)
    : context_(context),
      workload_(workload),
      allocator_(allocator),
      record_(record),
      inputs_(inputs),
      changed_(std::move(changed)),
      log_(context.log_folder / log_name(workload.name, allocator.name, is_twin())) {}

void Member::start(const Callback& ready) {
  WorkerEvents events{.sample = [this](const Sample& sample) { on_sample(sample); },
                      .checkpoint =
                          [this](const LatencyCheckpoint& point) {
                            record_.checkpoints.push_back(point);
                            context_.writer.add(record_, point);
                          },
                      .turn_done = [this](const protocol::TurnDone& done) { on_turn_done(done); },
                      .output = [this](std::string_view bytes) { log_.append(bytes); },
                      .ended = [this] { on_ended(); }};
  Launch launch = context_.launcher.worker(workload_, allocator_, record_.role, inputs_);
  if (is_twin() && !workload_.module.empty() && workload_.wants_sites && context_.run.plan.checks.trend)
    sites_ = std::make_unique<TwinSites>(workload_.module, launch);
  process_.emplace(context_.loop, launch, record_.state, context_.origin, std::move(events), ready);
}

void Member::renew() {
  process_.reset();
  was_renewed_ = true;
  last_turn_ = {};
  recent_counts_.clear();
  context_.writer.renew(record_);
}

void Member::look_for_sites(std::int64_t calls) {
  if (!sites_) return;
  sites_->look(calls);
  record_.state.sites = sites_->current(false);
}

void Member::on_sample(const Sample& sample) {
  record_.add(sample, context_.run.detailed_span());
  // In a run by calls one turn can be all of it. Otherwise samples come together, at the end of their turn.
  if (context_.run.plan.calls) look_for_sites(sample.calls);
  context_.writer.add(record_, sample);
  context_.writer.mark_changed(record_);
}

void Member::on_turn_done(const protocol::TurnDone& done) {
  const Sample& before = last_turn_.reading;
  if (done.reading.calls > before.calls && done.reading.running_ns > before.running_ns) {
    calls_per_running_second_ = static_cast<double>(done.reading.calls - before.calls) /
                                to_seconds(Duration(done.reading.running_ns - before.running_ns));
  }
  last_turn_ = done;
  look_for_sites(done.reading.calls);
  // A command can turn out not to be countable after all.
  if (record_.state.program && !record_.state.program->uncounted_because.empty()) {
    recent_counts_.clear();
    record_.state.counts.reset();
  } else if (done.reading.allocations) {
    if (!recent_counts_.empty() && recent_counts_.back().sample.calls == done.reading.calls)
      recent_counts_.pop_back();
    if (recent_counts_.size() == remembered_turns) recent_counts_.pop_front();
    recent_counts_.push_back({done.reading, done.sizes});
  }
  context_.writer.mark_changed(record_);
  changed_();
}

void Member::on_ended() {
  if (sites_) record_.state.sites = std::exchange(sites_, nullptr)->current(true);
  ProcessEnd& end = *record_.state.end;
  // A service manager sends its signal to every process at once.
  if (end.by_stop_signal && context_.run.state != RunState::running)
    end = {.kind = EndKind::stopped, .cause = "was stopped", .by_stop_signal = true};
  if (end.is_failure()) {
    log::warn(fmt::format("{} on {}: the {} {}", workload_.name, allocator_.name,
                          is_twin() ? "counting twin" : "process", end.cause));
  }
  context_.writer.mark_changed(record_);
  changed_();
}

void Member::take_turn(const protocol::Command& turn, const Callback& done) {
  if (workload_.schedule == Schedule::rounds) {
    refresh();
    latency_before_ = record_.state.latency;
  }
  process_->take_turn(turn, done);
}

void Member::compare_with_young(std::int64_t calls, const Callback& done) {
  const auto measuring = [this] {
    if (workload_.schedule == Schedule::rounds) return;
    refresh();
    latency_before_ = record_.state.latency;
  };
  const auto record = [this, done, start = context_.elapsed()] {
    refresh();
    const std::optional<double> aged = record_.state.latency.since(latency_before_).typical();
    if (aged && young_->typical_ticks() > 0) {
      const Comparison comparison{record_.state.latest.calls, context_.elapsed().count(), young_generation_,
                                  *aged, *young_->typical_ticks()};
      record_.add(comparison, context_.run.detailed_span());
      context_.writer.add(record_, comparison);
    }
    comparing_time_ += context_.elapsed() - start;
    comparing_ = false;
    done();
    for (const Callback& waiter : std::exchange(comparison_waiters_, {})) when_idle(waiter);
  };
  comparing_ = true;
  ++young_generation_;
  young_.emplace(context_, context_.launcher.worker(workload_, allocator_, Role::young, inputs_), calls,
                 measuring, record);
}

void Member::halt_turn() {
  if (alive()) process_->halt();
}

void Member::halt_all() {
  halt_turn();
  if (comparing_) young_->halt();
}

void Member::when_idle(const Callback& done) {
  if (comparing_) return comparison_waiters_.push_back(done);
  if (started()) return process_->when_idle(done);
  context_.loop.post(done);
}

void Member::finish(const Callback& done) {
  if (started()) return process_->finish(done);
  context_.loop.post(done);
}

void Member::kill() {
  if (comparing_) young_->kill();
  if (alive())
    process_->kill(EndKind::stopped,
                   "was still busy when the soak was stopped, and was killed" + process_->activity());
}

void Member::refresh() {
  if (started()) process_->refresh();
}

}  // namespace heapsoak
