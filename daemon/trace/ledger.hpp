#pragma once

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
  void expect(std::uint64_t address) const { blocks_.prefetch(address); }
  // From the start of the recording. Time never goes back.
  void advance_to(std::uint64_t milliseconds);
  // The process has become another program, so its blocks and its other threads are gone.
  void start_over();

  Writer& writer() { return writer_; }

 private:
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

}  // namespace heapsoak::trace
