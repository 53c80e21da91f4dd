#include "worker/replay/player.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <limits>
#include <utility>

#include "probe/resident_account.hpp"

namespace heapsoak::worker {
namespace {

using trace::Step;

constexpr std::uint64_t no_limit = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint64_t touch_stride = 4096;

// One byte in each page, from `start` on.
[[gnu::always_inline]] inline void touch(void* block, std::uint64_t start, std::uint64_t size) {
  if (start >= size) return;
  auto* const bytes = static_cast<volatile char*>(block);
  for (std::uint64_t at = start; at < size; at += touch_stride) bytes[at] = 1;
  bytes[size - 1] = 1;
}

void* allocate_aligned(std::uint64_t alignment_bits, std::uint64_t size) {
  void* block = nullptr;
  const std::size_t alignment = std::size_t{1}
                                << std::clamp<std::uint64_t>(alignment_bits, 3, trace::most_alignment_bits);
  return ::posix_memalign(&block, alignment, size) == 0 ? block : nullptr;
}

}  // namespace

bool Player::open(int file, const Lap& lap, ClockKind clock) {
  file_ = file;
  lap_ = lap;
  clock_ = clock;
  const Seats::Run on_seat = [](void* self) { return static_cast<Player*>(self)->run(); };
  if (!reader_pages_.reserve(sizeof(trace::ChunkReader)) || !seats_.reserve(lap.seats, on_seat, this) ||
      !tables_[0].reserve(lap.slots) || !tables_[1].reserve(lap.slots)) {
    problem_.set("cannot map the replay's tables: %s", ::strerrordesc_np(errno));
    return false;
  }
  reader_ = new (reader_pages_.begin()) trace::ChunkReader;
  return next_chunk();
}

std::int64_t Player::table_bytes() const {
  return resident_bytes_in(reader_pages_.extent()) + resident_bytes_in(tables_[0].extent()) +
         resident_bytes_in(tables_[1].extent()) + seats_.resident_bytes();
}

Player::Stop Player::refused(std::uint64_t size) {
  problem_.set("the allocator refused %llu bytes, at request %llu of the trace",
               static_cast<unsigned long long>(size), static_cast<unsigned long long>(requests_));
  has_failed_ = true;
  return Stop::failure;
}

Player::Stop Player::damaged() {
  problem_.set("the trace is damaged, or has been overwritten, near request %llu",
               static_cast<unsigned long long>(requests_));
  has_failed_ = true;
  return Stop::failure;
}

// False at the lap's end too.
bool Player::next_chunk() {
  if (next_offset_ >= lap_.file_bytes) return false;
  const trace::Chunk* chunk = reader_->read(file_, next_offset_);
  if (chunk == nullptr) damaged();
  rest_ = chunk != nullptr ? *chunk : trace::Chunk{};
  return chunk != nullptr;
}

// As much as the lap's calls so far are of all.
std::uint64_t Player::part_of(std::uint64_t whole) const {
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(whole) * calls_ / lap_.calls);
}

void Player::start_lap() {
  std::swap(own_, last_laps_);
  last_laps_->retire();
  own_->start_lap();
  next_offset_ = sizeof(trace::FileHeader);
  rest_ = {};
  calls_ = requests_ = milliseconds_ = seat_ = 0;
}

bool Player::call() {
  timed_ticks_.reset();
  if (has_failed_) return false;
  if (calls_ == lap_.calls) start_lap();
  const bool is_last = ++calls_ == lap_.calls;
  last_request_ = is_last || lap_.is_cut_by_time ? no_limit : part_of(lap_.requests);
  last_millisecond_ = is_last || !lap_.is_cut_by_time ? no_limit : part_of(lap_.milliseconds);
  if (const int error = seats_.play(seat_)) {
    problem_.set("cannot start a thread: %s", ::strerrordesc_np(error));
    has_failed_ = true;
  }
  return !has_failed_;
}

template <typename Work>
void Player::timed(const Work& work) {
  const auto now = [&] {
    return clock_ == ClockKind::cycle_counter ? read_ticks<ClockKind::cycle_counter>()
                                              : read_ticks<ClockKind::monotonic>();
  };
  const std::uint64_t start = now();
  if (!work()) return;
  const std::uint64_t end = now();
  // Two cores' counters can differ by a few ticks.
  timed_ticks_ = timed_ticks_.value_or(0) + (end > start ? end - start : 0);
}

Cue Player::run() {
  Stop stop = Stop::chunk_end;
  while (stop == Stop::chunk_end && milliseconds_ <= last_millisecond_ &&
         (!rest_.steps.empty() || next_chunk())) {
    timed([&, before = requests_] {
      stop = make_requests();
      return requests_ != before;
    });
  }
  if (stop == Stop::other_thread || stop == Stop::thread_end)
    return {.next_seat = seat_, .ends_thread = stop == Stop::thread_end};
  timed([&] { return last_laps_->release_up_to(part_of(last_laps_->left_over())); });
  return {.ends_call = true};
}

// A step that is no request. `chunk_end` stands for going on.
Player::Stop Player::take_mark(Step step) {
  if (step == Step::pause) {
    milliseconds_ += *rest_.others++;
    return milliseconds_ > last_millisecond_ ? Stop::slice_end : Stop::chunk_end;
  }
  if (step == Step::thread_end) return std::exchange(seat_, 0) != 0 ? Stop::thread_end : damaged();
  if (step != Step::thread || *rest_.others >= lap_.seats) return damaged();
  seat_ = static_cast<std::uint32_t>(*rest_.others++);
  return Stop::other_thread;
}

Player::Stop Player::make_requests() {
  SlotTable& table = *own_;
  while (!rest_.steps.empty()) {
    if (requests_ == last_request_) return Stop::slice_end;
    const Step step = rest_.steps.front();
    rest_.steps = rest_.steps.subspan(1);
    if (step > Step::free) [[unlikely]] {
      if (const Stop stop = take_mark(step); stop != Stop::chunk_end) return stop;
      continue;
    }
    ++requests_;
    SlotTable::Slot* const slot = step >= Step::realloc ? table.find(*rest_.slots++) : table.take();
    if (slot == nullptr) [[unlikely]]
      return damaged();
    if (step == Step::free) {
      // A miss in this table is the harness's, and should not pass for the allocator's time.
      table.prefetch(rest_.slots[trace::Chunk::look_ahead - 1]);
      std::free(slot->block);
      table.give_back(*slot);
      continue;
    }
    const std::uint64_t size = *rest_.sizes++;
    // realloc would take 0 for a free.
    void* const block = step == Step::malloc    ? std::malloc(size)
                        : step == Step::calloc  ? std::calloc(1, size)
                        : step == Step::aligned ? allocate_aligned(*rest_.others++, size)
                                                : std::realloc(slot->block, std::max<std::uint64_t>(size, 1));
    if (block == nullptr) [[unlikely]]
      return refused(size);
    touch(block, step == Step::realloc ? slot->size : 0, size);
    *slot = {block, size};
  }
  return Stop::chunk_end;
}

}  // namespace heapsoak::worker
