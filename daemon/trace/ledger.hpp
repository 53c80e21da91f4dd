#pragma once

#include <algorithm>
#include <optional>

#include "trace/live_blocks.hpp"
#include "trace/request.hpp"
#include "trace/writer.hpp"

namespace heapsoak::trace {

// Turns requests into the steps of a trace: addresses into slots, and threads into seats. It holds only what
// is live. Any function throws an Error if the trace cannot be written.
class Ledger {
 public:
  explicit Ledger(Writer writer) : writer_(std::move(writer)) {}

  void take(const Request& request);
  // A hint that a request for this address comes soon.
  [[gnu::always_inline]] void expect(std::uint64_t address) const { blocks_.prefetch(address); }
  // From the start of the recording. Time never goes back.
  void advance_to(std::uint64_t milliseconds);
  // The process has become another program, so its blocks and its other threads are gone.
  void start_over();

  Writer& writer() { return writer_; }

 private:
  void take_any(Request request);
  void switch_to(std::uint64_t thread);
  void end_thread(std::uint64_t thread);
  void vacate(std::uint64_t address);
  void place(std::uint64_t address, Block block);
  void release(Block block);
  void allocate(const Request& request);
  void reallocate(const Request& request);
  void add_request(Step step, std::uint64_t bytes_gained, std::uint64_t bytes_lost);

  Writer writer_;
  LiveBlocks blocks_;
  std::vector<std::uint64_t> free_slots_;
  AddressMap<std::uint64_t> seats_;  // by thread
  std::vector<std::uint64_t> free_seats_;
  std::uint64_t thread_ = any_thread;
  std::uint64_t seat_ = 0;
  bool first_seat_is_taken_ = false;
};

// What follows runs for nearly every request.

[[gnu::always_inline]] inline void Ledger::take(const Request& request) {
  if (request.thread == thread_ && request.address != 0) {
    if (request.kind == RequestKind::malloc) return allocate(request);
    if (const auto block = request.kind == RequestKind::free ? blocks_.remove(request.address) : std::nullopt)
      return release(*block);
  }
  take_any(request);
}

// A block that is still at this address is freed first, and so is never counted beside its successor.
[[gnu::always_inline]] inline void Ledger::vacate(std::uint64_t address) {
  if (const auto missed = blocks_.remove(address)) [[unlikely]] {
    ++writer_.totals().missed_frees;
    release(*missed);
  }
}

[[gnu::always_inline]] inline void Ledger::release(Block block) {
  free_slots_.push_back(block.slot);
  writer_.add_slot(block.slot);
  add_request(Step::free, 0, block.size);
}

[[gnu::always_inline]] inline void Ledger::allocate(const Request& request) {
  vacate(request.address);
  blocks_.add(request.address,
              {free_slots_.empty() ? writer_.totals().slots++ : free_slots_.back(), request.size});
  if (!free_slots_.empty()) free_slots_.pop_back();
  writer_.add_size(request.size);
  if (request.kind == RequestKind::aligned) writer_.add_other(request.alignment_bits);
  add_request(request.kind == RequestKind::aligned  ? Step::aligned
              : request.kind == RequestKind::calloc ? Step::calloc
                                                    : Step::malloc,
              request.size, 0);
}

[[gnu::always_inline]] inline void Ledger::add_request(Step step, std::uint64_t bytes_gained,
                                                       std::uint64_t bytes_lost) {
  Totals& totals = writer_.totals();
  ++totals.requests;
  totals.live_bytes += bytes_gained - bytes_lost;
  totals.peak_live_bytes = std::max(totals.peak_live_bytes, totals.live_bytes);
  writer_.add_step(step);
}

}  // namespace heapsoak::trace
