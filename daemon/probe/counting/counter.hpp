#pragma once

#include <atomic>
#include <cstdint>

#include "base/sample.hpp"
#include "probe/mapping_table.hpp"
#include "probe/pages.hpp"

// What the preloaded counting library offers the program that it counts.
namespace heapsoak {

struct Tally {
  std::int64_t allocations = 0;
  std::int64_t requested_bytes = 0;
};

struct HeapTotals {
  Tally tally;
  std::int64_t frees = 0;
  std::int64_t aligned_allocations = 0;
  Figure live_bytes;  // unknown if the allocator has no malloc_usable_size
  Figure peak_live_bytes;
  SizeCounts sizes{};
};

struct Counter {
  // The malloc to which every request is passed on.
  void* (*real_malloc)();
  Tally (*tally_of_this_thread)();
  Tally (*tally_of_all_threads)();
  HeapTotals (*totals)();
  // The live bytes, less up to 64 KiB for each thread. They are cheap enough to read after every call.
  const std::atomic<std::int64_t>* (*settled_bytes)();
  // Takes what is live now as zero.
  void (*forget_live_bytes)();
  // Leaves out the requests that this code makes, until an empty range is given. That slows all others.
  void (*ignore_callers_in)(AddressRange code);
  // Leaves out the calling thread's requests, at no cost to the others. False if it was aside already.
  bool (*step_aside)();
  void (*step_back)();
  // For a program whose own mmap hides the library's.
  MappingWitness note_mapping;
};

// The library exports a Counter by this name.
inline constexpr const char* counter_symbol = "heapsoak_counter";

}  // namespace heapsoak
