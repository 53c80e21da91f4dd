#pragma once

#include "base/shared_page.hpp"
#include "probe/counting/counter.hpp"
#include "worker/inputs.hpp"
#include "worker/runtime/call.hpp"

namespace heapsoak::worker {

// One thread's part of a cell.
struct alignas(64) Lane {
  PageHeader* header = nullptr;
  ThreadPage* page = nullptr;
  std::uint32_t index = 0;
  pid_t thread = 0;
  CallFunction call = nullptr;
  void* state = nullptr;
  Inputs* inputs = nullptr;    // null without inputs
  Tally (*tally)() = nullptr;  // these two are null unless the process counts
  const std::atomic<std::int64_t>* settled_bytes = nullptr;

  // A pattern or a trace says why a call failed, and may time its calls itself, leaving parts or all of one
  // out.
  const char* failure = nullptr;
  const std::optional<std::uint64_t>* own_ticks = nullptr;

  Duration pace_origin{};  // when the cell's first call was due
  Tally skipped;
  std::int64_t max_allocations_per_call = 0;
  std::int64_t lowest_settled_bytes = 0;  // after any call since the last sample

  // The cell's number, from 0, for this thread's next call.
  std::int64_t next_call() const {
    return static_cast<std::int64_t>(page->calls.get()) * header->setup.threads + index;
  }
};

// Makes the lane's share of the cell's first `until_call` calls, or fewer if `turn` is halted.
void make_calls(Lane& lane, std::int64_t until_call, std::uint32_t turn);

}  // namespace heapsoak::worker
