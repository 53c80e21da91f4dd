#pragma once

#include "base/units.hpp"
#include "probe/mailbox.hpp"
#include "probe/ring.hpp"
#include "recorder/thread_runs.hpp"

namespace heapsoak::recorder {

// The recorder's end of one ring. Once it is destroyed, the process goes on unrecorded.
class RingReader {
 public:
  static bool is_ring(const HandedPages& pages) { return pages.bytes >= probe::Ring::bytes_with(1); }

  explicit RingReader(HandedPages pages);
  RingReader(const RingReader&) = delete;
  ~RingReader() { ring_.is_closed = 1; }

  bool has_news() const { return ring_.claimed.load(std::memory_order_relaxed) != taken_; }
  // Takes up to a ring's worth of entries, and gives the share of the ring that they were.
  double take(ThreadRuns& runs, Duration now);
  // When no thread will write again: those entries that are whole.
  void take_rest(ThreadRuns& runs);

  bool is_exiting() const { return ring_.is_exiting != 0; }
  std::string program() const;

 private:
  std::uint64_t capacity() const { return std::uint64_t{1} << bits_; }
  bool take_next(ThreadRuns& runs);

  HandedPages pages_;
  probe::Ring& ring_;
  unsigned bits_;
  std::uint64_t taken_ = 0;
  Duration last_progress_{};
};

}  // namespace heapsoak::recorder
