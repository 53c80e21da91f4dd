#include "trace/ledger.hpp"

#include <algorithm>

namespace heapsoak::trace {

void Ledger::take(const Request& request) {
  switch (request.kind) {
    case RequestKind::thread_end:
      return end_thread(request.thread);
    case RequestKind::rename:
      if (const auto block = remove(request.old_address)) place(request.address, *block);
      return;
    default:
      break;
  }
  if (request.thread != thread_ && request.thread != any_thread) switch_to(request.thread);
  if (request.kind == RequestKind::realloc && request.old_address != 0) return reallocate(request);
  if (request.address == 0) return;
  if (request.kind != RequestKind::free) return allocate(request);
  if (const auto block = remove(request.address)) return release(*block);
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
  for (const auto& [address, block] : std::exchange(blocks_, {})) release(block);
  while (!seats_.empty()) end_thread(seats_.begin()->first);
  first_seat_is_taken_ = false;
}

void Ledger::switch_to(std::uint64_t thread) {
  Totals& totals = writer_.totals();
  const auto [entry, is_new] = seats_.try_emplace(thread, 0);
  if (is_new) ++totals.threads;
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

std::optional<Ledger::Block> Ledger::remove(std::uint64_t address) {
  const auto found = blocks_.find(address);
  if (found == blocks_.end()) return std::nullopt;
  const Block block = found->second;
  // Erasing by an iterator would search for the next entry.
  blocks_.erase(address);
  return block;
}

void Ledger::place(std::uint64_t address, Block block) {
  const auto [entry, is_new] = blocks_.try_emplace(address, block);
  if (is_new) return;
  ++writer_.totals().missed_frees;
  release(std::exchange(entry.value(), block));
}

void Ledger::release(Block block) {
  free_slots_.push_back(block.slot);
  writer_.add_slot(block.slot);
  add_request(Step::free, 0, block.size);
}

void Ledger::allocate(const Request& request) {
  // A block that is still at this address is freed first, and so is never counted beside its successor.
  const auto [entry, is_new] = blocks_.try_emplace(request.address, Block{});
  if (!is_new) {
    ++writer_.totals().missed_frees;
    release(entry->second);
  }
  entry.value() = {free_slots_.empty() ? writer_.totals().slots++ : free_slots_.back(), request.size};
  if (!free_slots_.empty()) free_slots_.pop_back();
  writer_.add_size(request.size);
  if (request.kind == RequestKind::aligned) writer_.add_other(request.alignment_bits);
  add_request(request.kind == RequestKind::aligned  ? Step::aligned
              : request.kind == RequestKind::calloc ? Step::calloc
                                                    : Step::malloc,
              request.size, 0);
}

void Ledger::reallocate(const Request& request) {
  // Null means that it failed and kept the old block, unless the size is 0.
  if (request.address == 0 && request.size != 0) return;
  const std::optional<Block> old = remove(request.old_address);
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

void Ledger::add_request(Step step, std::uint64_t bytes_gained, std::uint64_t bytes_lost) {
  Totals& totals = writer_.totals();
  ++totals.requests;
  totals.live_bytes += bytes_gained - bytes_lost;
  totals.peak_live_bytes = std::max(totals.peak_live_bytes, totals.live_bytes);
  writer_.add_step(step);
}

}  // namespace heapsoak::trace
