#include "recorder/ring_reader.hpp"

#include <algorithm>

namespace heapsoak::recorder {
namespace {

// A thread that is suspended in the middle of an entry, as by a collector, must not hold up the others for
// good.
constexpr Duration patience_with_entry = std::chrono::seconds(5);
constexpr std::uint64_t look_ahead = 16;
constexpr std::uint64_t entries_between_receipts = 4096;

[[gnu::noinline]] trace::Request request_of(probe::Tag tag, std::uint64_t address, std::uint64_t size) {
  using enum trace::RequestKind;
  // While its realloc is under way, a block goes by an address that is the thread's own, and no real one.
  const std::uint64_t in_transit = std::uint64_t{1} << 63 | tag.thread;
  trace::Request request{
      .alignment_bits = std::min<std::uint8_t>(tag.alignment_bits, trace::most_alignment_bits),
      .thread = tag.thread_has_ended != 0 ? trace::any_thread : tag.thread,
      .address = address,
      .size = std::min(size, trace::most_block_bytes)};
  constexpr std::array kinds{malloc, calloc, aligned, free, rename, realloc, rename, thread_end};
  request.kind = kinds[static_cast<std::size_t>(tag.deed) % kinds.size()];
  if (tag.deed == probe::Deed::depart) request.old_address = std::exchange(request.address, in_transit);
  if (tag.deed == probe::Deed::arrive || tag.deed == probe::Deed::stay) request.old_address = in_transit;
  return request;
}

}  // namespace

RingReader::RingReader(HandedPages pages)
    : pages_(std::move(pages)),
      ring_(*static_cast<probe::Ring*>(pages_.address.get())),
      bits_(probe::Ring::bits_within(pages_.bytes)) {}

[[gnu::always_inline]] inline bool RingReader::take_next(ThreadRuns& runs) {
  const probe::RingEntry& entry = ring_.entry(taken_, bits_);
  const auto tag = std::bit_cast<probe::Tag>(entry.tag.load(std::memory_order_acquire));
  if (tag.lap != probe::Ring::lap_of(taken_, bits_)) return false;
  // Most of the time would go to cache misses, on the ring and on the ledger.
  __builtin_prefetch(&ring_.entry(taken_ + 6 * look_ahead, bits_), 0, 0);
  runs.expect(ring_.entry(taken_ + look_ahead, bits_).address);
  // With its kind a constant, each of the usual two takes a short way.
  const bool is_usual = tag.thread_has_ended == 0 && entry.size <= trace::most_block_bytes;
  if (is_usual && tag.deed == probe::Deed::malloc) {
    runs.take({.kind = trace::RequestKind::malloc,
               .thread = tag.thread,
               .address = entry.address,
               .size = entry.size});
  } else if (is_usual && tag.deed == probe::Deed::free) {
    runs.take({.kind = trace::RequestKind::free, .thread = tag.thread, .address = entry.address});
  } else {
    runs.take(request_of(tag, entry.address, entry.size));
  }
  return true;
}

[[gnu::flatten]] double RingReader::take(ThreadRuns& runs, Duration now) {
  const std::uint64_t start = taken_;
  // Going on to the very latest entry would keep taking cache lines from the threads that write.
  const std::uint64_t waiting = std::min(ring_.claimed - taken_, capacity());
  while (taken_ - start < waiting && take_next(runs)) {
    if (++taken_ % entries_between_receipts == 0) ring_.taken.store(taken_, std::memory_order_release);
  }
  if (taken_ != start || waiting < capacity() || last_progress_ == Duration{}) {
    last_progress_ = now;
  } else if (now - last_progress_ > patience_with_entry) {
    ++taken_;
    last_progress_ = now;
  }
  ring_.taken.store(taken_, std::memory_order_release);
  return static_cast<double>(taken_ - start) / static_cast<double>(capacity());
}

void RingReader::take_rest(ThreadRuns& runs) {
  for (std::uint64_t left = std::min(ring_.claimed - taken_, capacity()); left > 0; --left, ++taken_)
    take_next(runs);
}

std::string RingReader::program() const {
  const auto name = ring_.program;
  return {name.begin(), std::ranges::find(name, '\0')};
}

}  // namespace heapsoak::recorder
