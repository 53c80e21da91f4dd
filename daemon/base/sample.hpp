#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>

namespace heapsoak {

// An integer that may be unknown, in eight bytes that can cross a pipe.
class Figure {
 public:
  constexpr Figure() = default;
  constexpr Figure(std::int64_t value) : value_(value) {}

  constexpr explicit operator bool() const { return value_ != unknown; }
  constexpr std::int64_t operator*() const { return value_; }
  constexpr std::int64_t value_or(std::int64_t fallback) const { return *this ? value_ : fallback; }
  constexpr std::optional<double> number() const {
    return *this ? std::optional(static_cast<double>(value_)) : std::nullopt;
  }
  // What is unknown adds nothing.
  constexpr Figure& operator+=(Figure more) {
    if (more) value_ = value_or(0) + *more;
    return *this;
  }
  constexpr bool operator==(const Figure&) const = default;

 private:
  static constexpr std::int64_t unknown = std::numeric_limits<std::int64_t>::min();
  std::int64_t value_ = unknown;
};

// One process between two calls. Counters run from the end of heapsoak_init.
struct Sample {
  std::int64_t age = 0;  // how far it has come, in its workload's unit: calls, or else milliseconds
  std::int64_t failed_calls = 0;
  std::int64_t skipped_calls = 0;
  std::int64_t time_ns = 0;     // monotonic in a worker's message; from the run's start once received
  std::int64_t running_ns = 0;  // time spent in turns

  Figure inputs_used;
  Figure minor_faults;
  Figure major_faults;
  Figure resident_bytes;
  Figure peak_resident_bytes;

  // Call times, known in a timed process only: the sum of all, and two of those since the sample before.
  Figure total_call_ticks;
  Figure recent_p99_ticks;
  Figure recent_slowest_ticks;
  // A command has the two above for its sampled calls of malloc, and this in place of the sum.
  Figure recent_typical_ticks;
  // Of a timed process since it began: its CPU time, and how long its calling threads have waited for a core.
  Figure cpu_ns;
  Figure queued_ns;

  // Parts of resident_bytes. The rest lies outside the allocator.
  Figure harness_bytes;
  Figure held_bytes;
  // Of a command, and outside the allocator: the read-only pages of its program and libraries. Its share of
  // them changes whenever another process that uses them starts or ends.
  Figure code_bytes;

  // Further parts of what lies outside the allocator. The rest of that is anonymous mappings.
  Figure stack_bytes;
  Figure file_bytes;    // pages that the kernel can drop, and read again from their files
  Figure shared_bytes;  // of shared memory, memfd and tmpfs files

  // These are no parts of resident_bytes.
  Figure unmapped_shared_bytes;  // in memfd and tmpfs files that are open, and not mapped
  Figure shared_capacity_bytes;  // the size of all shared memory that it maps or has open, touched or not
  Figure swapped_bytes;
  // What its processes would take on top, if each had its own copy of what forks share.
  Figure fork_shared_bytes;

  // What a language runtime says of its own heap.
  Figure runtime_heap_bytes;      // these three are as the latest reading has left them, without garbage
  Figure runtime_external_bytes;  // that its objects hold outside it
  Figure class_metadata_bytes;
  Figure runtime_readings;    // it changes with each
  Figure runtime_used_bytes;  // now, with garbage
  Figure runtime_heap_limit_bytes;
  Figure class_metadata_limit_bytes;
  Figure runtime_collections;     // of the whole heap
  Figure collected_malloc_bytes;  // the low point of live bytes after the latest
  Figure runtime_room_bytes;      // of what lies outside the allocator, so much is what it has set aside

  // Over all of its processes.
  Figure descriptors;
  Figure mappings;
  Figure threads;
  Figure processes;  // zombies included
  Figure goroutines;

  // For WebAssembly, resident_bytes and its peak are the size of linear memory, and these are known too.
  Figure touched_bytes;  // the part of it that is resident
  Figure node_resident_bytes;

  // What the allocator says of itself.
  Figure allocator_allocated_bytes;
  Figure allocator_active_bytes;
  Figure allocator_resident_bytes;
  Figure allocator_mapped_bytes;
  Figure allocator_retained_bytes;

  // Known in a counting process only.
  Figure allocations;
  Figure frees;
  // Those that went without a counted free: with a command's process, or in a reload, less what that made.
  Figure abandoned_blocks;
  Figure allocated_bytes;
  Figure aligned_allocations;  // to more than malloc would
  Figure skipped_allocations;
  Figure skipped_allocated_bytes;
  Figure max_allocations_per_call;
  Figure live_bytes;
  Figure peak_live_bytes;
  Figure lowest_live_bytes;  // since the sample before; between calls, only if they dipped

  // What a command has sent on the connections that it has accepted, since it was ready.
  Figure served_bytes;
  Figure replies;        // in HTTP/1, where they can be read
  Figure error_replies;  // those with a status of 5xx

  // For code that only ever sees workloads which make calls.
  std::int64_t calls() const { return age; }
  // Whether it tells where its resident bytes are. Of a large program only some do.
  bool has_parts() const { return static_cast<bool>(harness_bytes); }
  bool operator==(const Sample&) const = default;
};

// Allocations by requested size: up to 8 bytes, up to 16, and so on. The last class has no limit.
inline constexpr std::size_t size_class_count = 29;
using SizeCounts = std::array<std::uint64_t, size_class_count>;

constexpr std::uint64_t size_class_limit(std::size_t size_class) { return std::uint64_t{8} << size_class; }

constexpr std::size_t size_class_of(std::uint64_t size) {
  const std::size_t size_class = size <= 8 ? 0 : std::bit_width(size - 1) - 3;
  return size_class < size_class_count ? size_class : size_class_count - 1;
}

}  // namespace heapsoak
