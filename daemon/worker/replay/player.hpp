#pragma once

#include <optional>

#include "base/clock.hpp"
#include "base/lap.hpp"
#include "trace/chunk_reader.hpp"
#include "worker/replay/seats.hpp"
#include "worker/replay/slot_table.hpp"
#include "worker/runtime/problem.hpp"

namespace heapsoak::worker {

// Replays a trace lap after lap, a slice a call. It makes no request to the heap but the trace's own. What a
// lap leaves live is freed in even parts, at the end of each call of the next. A function that gives false
// leaves the reason in failure(), and so does every later call.
class Player {
 public:
  bool open(int file, const Lap& lap, ClockKind clock);
  bool call();

  const char* failure() const { return problem_.text(); }
  // The last call's time without unpacking the trace or changing threads. Nothing if it made no request.
  const std::optional<std::uint64_t>& timed_ticks() const { return timed_ticks_; }
  std::int64_t table_bytes() const;

 private:
  enum class Stop { chunk_end, slice_end, other_thread, thread_end, failure };

  Cue run();
  Stop make_requests();
  Stop take_mark(trace::Step step);
  bool next_chunk();
  void start_lap();
  std::uint64_t part_of(std::uint64_t whole) const;
  template <typename Work>
  void timed(const Work& work);
  [[gnu::cold]] Stop refused(std::uint64_t size);
  [[gnu::cold]] Stop damaged();

  int file_ = -1;
  Lap lap_;
  ClockKind clock_ = ClockKind::monotonic;
  pattern::MappedArray<std::byte> reader_pages_;
  trace::ChunkReader* reader_ = nullptr;
  Seats seats_;
  std::array<SlotTable, 2> tables_;
  SlotTable* own_ = tables_.data();
  SlotTable* last_laps_ = own_ + 1;

  // Where in the lap it is.
  std::uint64_t next_offset_ = sizeof(trace::FileHeader);
  trace::Chunk rest_;
  std::uint64_t calls_ = 0;
  std::uint64_t requests_ = 0;
  std::uint64_t milliseconds_ = 0;
  std::uint32_t seat_ = 0;
  // Where the call ends.
  std::uint64_t last_request_ = 0;
  std::uint64_t last_millisecond_ = 0;

  std::optional<std::uint64_t> timed_ticks_;
  Problem problem_;
  bool has_failed_ = false;
};

}  // namespace heapsoak::worker
