#include "trace/ledger.hpp"

#include <algorithm>

namespace heapsoak::trace {

void Ledger::take_any(Request request) {
  switch (request.kind) {
    case RequestKind::thread_end:
      return end_thread(request.thread);
    case RequestKind::rename:
      if (request.old_address == 0 || request.address == 0) return;
      if (const auto block = blocks_.remove(request.old_address)) place(request.address, *block);
      return;
    default:
      break;
  }
  if (request.thread != thread_ && request.thread != any_thread) switch_to(request.thread);
  if (request.kind == RequestKind::realloc && request.old_address != 0) return reallocate(request);
  if (request.address == 0) return;
  if (request.kind != RequestKind::free) return allocate(request);
  if (const auto block = blocks_.remove(request.address)) return release(*block);
  ++writer_.totals().unmatched_frees;
}

void Ledger::advance_to(std::uint64_t milliseconds) {
  std::uint64_t& now = writer_.totals().milliseconds;
  milliseconds = std::min(milliseconds, most_milliseconds);
  if (milliseconds <= now) return;
  writer_.add_other(milliseconds - std::exchange(now, milliseconds));
  writer_.add_step(Step::pause);
}

void Ledger::start_over() {
  for (const Block block : blocks_.remove_all()) release(block);
  while (!seats_.empty()) end_thread(seats_.begin()->first);
  first_seat_is_taken_ = false;
}

void Ledger::switch_to(std::uint64_t thread) {
  Totals& totals = writer_.totals();
  const auto [entry, is_new] = seats_.try_emplace(thread, 0);
  // The main thread goes on through an exec.
  if (is_new && (first_seat_is_taken_ || totals.threads == 0)) ++totals.threads;
  if (is_new && std::exchange(first_seat_is_taken_, true)) {
    if (free_seats_.empty() && totals.seats < most_seats) free_seats_.push_back(totals.seats++);
    entry.value() = free_seats_.empty() ? most_seats - 1 : free_seats_.back();
    if (!free_seats_.empty()) free_seats_.pop_back();
  }
  thread_ = thread;
  if (std::exchange(seat_, entry->second) == entry->second) return;
  writer_.add_other(seat_);
  writer_.add_step(Step::thread);
}

// The first seat is the replay's main thread, and the last may be shared, so neither is ever left.
void Ledger::end_thread(std::uint64_t thread) {
  if (!seats_.contains(thread)) return;
  if (const std::uint64_t seat = seats_.at(thread); seat != 0 && seat != most_seats - 1) {
    switch_to(thread);
    writer_.add_step(Step::thread_end);
    free_seats_.push_back(std::exchange(seat_, 0));
  }
  seats_.erase(thread);
  thread_ = any_thread;
}

void Ledger::place(std::uint64_t address, Block block) {
  vacate(address);
  blocks_.add(address, block);
}

void Ledger::reallocate(const Request& request) {
  // Null means that it failed and kept the old block, unless the size is 0.
  if (request.address == 0 && request.size != 0) return;
  const std::optional<Block> old = blocks_.remove(request.old_address);
  if (!old) {
    ++writer_.totals().unmatched_frees;
    if (request.address != 0) allocate(request);
    return;
  }
  if (request.address == 0) return release(*old);
  place(request.address, {old->slot, request.size});
  writer_.add_slot(old->slot);
  writer_.add_size(request.size);
  add_request(Step::realloc, request.size, old->size);
}

}  // namespace heapsoak::trace
