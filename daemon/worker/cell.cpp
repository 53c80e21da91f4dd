#include "worker/cell.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "worker/channel.hpp"
#include "worker/crash_report.hpp"

namespace heapsoak::worker {

Cell::Cell(PageHeader& header, const ServingAllocator& allocator, const Counter* counter)
    : header_(header),
      allocator_(allocator),
      counter_(counter),
      lanes_(map_table<Lane>(header.setup.threads)),
      team_(header.setup.threads),
      sampler_(allocator, counter, lanes_),
      next_checkpoint_(header.setup.timed ? header.setup.threads : protocol::no_end) {
  if (header.setup.has_inputs) inputs_.map(protocol::inputs_descriptor);
  for (std::uint32_t index = 0; index < lanes_.size(); ++index) {
    Lane& lane = lanes_[index];
    lane.header = &header;
    lane.page = thread_pages(&header) + index;
    lane.index = index;
    if (header.setup.has_inputs) lane.inputs = &inputs_;
    // With one calling thread, what the module's own threads allocate meanwhile belongs to its call.
    if (counter != nullptr) {
      lane.tally = lanes_.size() == 1 ? counter->tally_of_all_threads : counter->tally_of_this_thread;
      lane.settled_bytes = counter->settled_bytes();
    }
  }
}

void Cell::settle_harness() {
  // Waits until every thread has started, and so has its stack.
  team_.run([&](std::uint32_t index) {
    lanes_[index].thread = ::gettid();
    watch_for_crashes(lanes_[index]);
  });
  sampler_.before_module_loads();
}

void Cell::load_module(const char* path, std::span<const heapsoak_param> params) {
  const WorkerSetup& setup = header_.setup;
  module_.emplace(path, HostSettings{setup.seed, setup.arena_bytes, params}, team_, setup.threads);
  settle_harness();
  module_->load(counter_);
  sampler_.before_first_call();
  send_sample(sampler_.sample_at_any_cost());
}

void Cell::load_pattern(pattern::PoolObserver observer) {
  pattern_.emplace(header_.setup, allocator_, observer);
  settle_harness();
  team_.run_in_order([&](std::uint32_t index) { pattern_->start(lanes_[index]); });
  note_table_bytes();
  sampler_.before_first_call();
  send_sample(sampler_.sample_at_any_cost());
}

void Cell::load_trace() {
  const WorkerSetup& setup = header_.setup;
  Player& player = player_.emplace();
  if (!player.open(protocol::inputs_descriptor, setup.lap, setup.clock)) refuse("%s", player.failure());
  settle_harness();
  settled_player_bytes_ = player.table_bytes();
  Lane& lane = lanes_.front();
  lane.call = [](void* state, const std::uint8_t*, std::size_t) {
    return static_cast<Player*>(state)->call() ? 0 : 1;
  };
  lane.state = &player;
  lane.failure = player.failure();
  lane.own_ticks = &player.timed_ticks();
  sampler_.before_first_call();
  send_sample(sampler_.sample_at_any_cost());
}

void Cell::note_table_bytes() {
  if (pattern_) sampler_.set_table_bytes(pattern_->table_bytes());
  if (player_) sampler_.set_table_bytes(player_->table_bytes() - settled_player_bytes_);
}

std::int64_t Cell::calls() const {
  std::uint64_t calls = 0;
  for (const Lane& lane : lanes_) calls += lane.page->calls.get();
  return static_cast<std::int64_t>(calls);
}

void Cell::send_sample(const Sample& sample, bool may_wait) {
  last_sampled_call_ = sample.calls();
  if (may_wait) return send_later(protocol::Reply::sample, &sample, sizeof sample);
  send(protocol::Reply::sample, sample);
}

void Cell::call_until(std::int64_t stop, std::uint32_t turn) {
  const Duration start = monotonic_now();
  team_.run([&](std::uint32_t index) {
    Lane& lane = lanes_[index];
    if (!module_) return make_calls(lane, stop, turn);
    const Visit visit = module_->visit(index);
    lane.call = visit.module()->function();
    lane.state = visit.module()->state(index);
    make_calls(lane, stop, turn);
  });
  sampler_.add_running_time(monotonic_now() - start);
}

void Cell::reload() {
  struct {
    protocol::Reloaded outcome;
    Problem problem;
  } reply;
  header_.reloading.set(1);
  const Duration start = monotonic_now();
  sampler_.uncounted([&] { reply.outcome = module_->reload(); });
  const Duration took = monotonic_now() - start;
  header_.reloading.set(0);
  sampler_.add_running_time(took);
  reply.outcome.calls = last_reload_call_ = calls();
  reply.outcome.took_ns = took.count();
  if (!reply.outcome.done) reply.problem.set("%s", module_->problem());
  send_later(protocol::Reply::reloaded, &reply, sizeof reply.outcome + std::strlen(reply.problem.text()));
  if (!reply.outcome.done || !reply.outcome.new_build) return;
  for (Lane& lane : lanes_) {
    lane.max_allocations_per_call = 0;
    lane.page->first_failed_call.set(0);
  }
  send_sample(sampler_.sample_at_any_cost());
}

void Cell::add_checksums(protocol::TurnDone& done) {
  team_.run_in_order([&](std::uint32_t index) {
    const std::optional<std::uint64_t> checksum = module_->module().checksum(index);
    done.has_checksum = checksum ? 1 : 0;
    done.checksum = done.checksum * 31 + checksum.value_or(0);
  });
}

void Cell::take_turn(const protocol::Command& command) {
  const WorkerSetup& setup = header_.setup;
  if (setup.rate > 0 && (command.turn == 1 || setup.waits_for_turns)) {
    // After a wait, the next call is due a full period from now, or the rate would be exceeded.
    const double periods = static_cast<double>(calls() - (command.turn == 1 ? 0 : 1));
    for (Lane& lane : lanes_) lane.pace_origin = monotonic_now() - from_seconds(periods / setup.rate);
  }
  const std::int64_t stride = command.sample_stride > 0 ? command.sample_stride : protocol::no_end;
  const std::int64_t reload_stride = command.reload_stride > 0 ? command.reload_stride : protocol::no_end;
  const auto next_reload = [&] { return (last_reload_call_ / reload_stride + 1) * reload_stride; };
  if (command.reload_first != 0) reload();
  while (calls() < command.until_call && header_.halted_turn != command.turn) {
    if (calls() >= next_reload()) reload();
    const std::int64_t next_sample = (calls() / stride + 1) * stride;
    const std::int64_t next_mark =
        counter_ != nullptr ? protocol::next_count_mark(calls()) : protocol::no_end;
    const std::int64_t stop =
        std::min({command.until_call, next_sample, next_mark, next_checkpoint_, next_reload()});
    call_until(stop, command.turn);
    note_table_bytes();
    if (calls() >= next_checkpoint_) {
      sampler_.send_checkpoint();
      next_checkpoint_ *= 2;
    }
    if (calls() == next_mark) {
      const Sample counts = sampler_.reading().reading;
      send_later(protocol::Reply::counted, &counts, sizeof counts);
    }
    if (calls() >= next_sample) send_sample(sampler_.sample(), setup.batches_samples);
  }
  if (command.sample_at_end != 0 && calls() != last_sampled_call_) send_sample(sampler_.sample(), true);
  protocol::TurnDone done = sampler_.reading();
  if (command.checksum_at_end != 0 && module_) add_checksums(done);
  if (command.full_sample_at_end != 0) send_sample(done.reading = sampler_.sample_at_any_cost());
  send(protocol::Reply::turn_done, done);
}

void Cell::finish() {
  send_sample(sampler_.sample_at_any_cost());
  if (allocator_.adapter != nullptr) {
    team_.run_in_order([&](std::uint32_t) { allocator_.adapter->purge(); });
    send(protocol::Reply::purged, sampler_.sample_at_any_cost());
  }
  if (module_) module_->finish();
}

}  // namespace heapsoak::worker
