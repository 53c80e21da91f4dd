#pragma once

#include <algorithm>
#include <array>

#include "base/sample.hpp"

namespace heapsoak {

// The members of a Sample, by the names under which they are stored.
struct CounterColumn {
  const char* name;
  std::int64_t Sample::*member;
};

enum class Sum { none, of_processes };
enum class Shown { by_itself, outside, runtime, resource, counter };

// A figure's row gives its column in run.db and samples.csv, its sum for each program, its series in metrics
// and report.json, and its line in a chart.
struct FigureColumn {
  const char* name = nullptr;
  Figure Sample::*member = nullptr;
  Sum sum = Sum::none;
  Shown shown = Shown::by_itself;
  const char* label = nullptr;  // of its series, or else its own metric
  const char* meaning = nullptr;
};

inline constexpr std::array<CounterColumn, 5> counter_columns{{
    {"calls", &Sample::age},  // the name that release 0.1.0 gave it
    {"failed_calls", &Sample::failed_calls},
    {"skipped_calls", &Sample::skipped_calls},
    {"time_ns", &Sample::time_ns},
    {"running_ns", &Sample::running_ns},
}};

inline constexpr auto figure_columns = std::to_array<FigureColumn>({
    {"inputs_used", &Sample::inputs_used},
    {"minor_faults", &Sample::minor_faults},
    {"major_faults", &Sample::major_faults},
    {"resident_bytes", &Sample::resident_bytes, Sum::of_processes},
    {"peak_resident_bytes", &Sample::peak_resident_bytes},
    {"total_call_ticks", &Sample::total_call_ticks},
    {"recent_p99_ticks", &Sample::recent_p99_ticks},
    {"recent_slowest_ticks", &Sample::recent_slowest_ticks},
    {"recent_typical_ticks", &Sample::recent_typical_ticks},
    {"cpu_ns", &Sample::cpu_ns},
    {"queued_ns", &Sample::queued_ns},
    {"harness_bytes", &Sample::harness_bytes, Sum::of_processes},
    {"held_bytes", &Sample::held_bytes, Sum::of_processes},
    {"touched_bytes", &Sample::touched_bytes},
    {"node_resident_bytes", &Sample::node_resident_bytes},
    {"code_bytes", &Sample::code_bytes, Sum::of_processes},
    {"allocator_allocated_bytes", &Sample::allocator_allocated_bytes},
    {"allocator_active_bytes", &Sample::allocator_active_bytes},
    {"allocator_resident_bytes", &Sample::allocator_resident_bytes},
    {"allocator_mapped_bytes", &Sample::allocator_mapped_bytes},
    {"allocator_retained_bytes", &Sample::allocator_retained_bytes},
    {"allocations", &Sample::allocations, Sum::of_processes},
    {"frees", &Sample::frees, Sum::of_processes},
    {"abandoned_blocks", &Sample::abandoned_blocks},
    {"allocated_bytes", &Sample::allocated_bytes, Sum::of_processes},
    {"skipped_allocations", &Sample::skipped_allocations},
    {"skipped_allocated_bytes", &Sample::skipped_allocated_bytes},
    {"max_allocations_per_call", &Sample::max_allocations_per_call},
    {"live_bytes", &Sample::live_bytes, Sum::of_processes},
    {"peak_live_bytes", &Sample::peak_live_bytes},
    {"stack_bytes", &Sample::stack_bytes, Sum::of_processes, Shown::outside, "stacks", "stacks"},
    {"file_bytes", &Sample::file_bytes, Sum::of_processes, Shown::outside, "files", "clean file pages"},
    {"shared_bytes", &Sample::shared_bytes, Sum::of_processes, Shown::outside, "shared", "shared, mapped"},
    {"unmapped_shared_bytes", &Sample::unmapped_shared_bytes, Sum::none, Shown::outside, "unmapped_shared",
     "shared, only open"},
    {"shared_capacity_bytes", &Sample::shared_capacity_bytes},
    {"swapped_bytes", &Sample::swapped_bytes, Sum::of_processes, Shown::outside, "swapped", "swapped out"},
    {"fork_shared_bytes", &Sample::fork_shared_bytes, Sum::of_processes},
    {"runtime_heap_bytes", &Sample::runtime_heap_bytes, Sum::of_processes, Shown::outside, "runtime_heap",
     "a runtime's heap after a collection"},
    {"descriptors", &Sample::descriptors, Sum::of_processes, Shown::resource, "descriptors", "descriptors"},
    {"mappings", &Sample::mappings, Sum::of_processes, Shown::resource, "mappings", "mappings"},
    {"threads", &Sample::threads, Sum::of_processes, Shown::resource, "threads", "threads"},
    {"processes", &Sample::processes, Sum::none, Shown::resource, "processes", "processes"},
    {"aligned_allocations", &Sample::aligned_allocations},
    {"lowest_live_bytes", &Sample::lowest_live_bytes, Sum::of_processes},
    {"runtime_room_bytes", &Sample::runtime_room_bytes, Sum::of_processes},
    {"served_bytes", &Sample::served_bytes, Sum::none, Shown::counter, "heapsoak_served_bytes_total",
     "Bytes that a command has sent on the connections that it accepted."},
    {"replies", &Sample::replies, Sum::none, Shown::counter, "heapsoak_http_replies_total",
     "Replies in HTTP/1 that a command has sent."},
    {"error_replies", &Sample::error_replies, Sum::none, Shown::counter, "heapsoak_http_error_replies_total",
     "Those of its replies that had a status of 5xx."},
    {"goroutines", &Sample::goroutines, Sum::of_processes, Shown::resource, "goroutines", "goroutines"},
    {"class_metadata_bytes", &Sample::class_metadata_bytes, Sum::of_processes, Shown::outside,
     "class_metadata", "class metadata"},
    {"runtime_used_bytes", &Sample::runtime_used_bytes, Sum::of_processes, Shown::runtime,
     "heapsoak_runtime_used_bytes", "What a language runtime's heap holds now, with garbage."},
    {"runtime_external_bytes", &Sample::runtime_external_bytes, Sum::of_processes, Shown::runtime,
     "heapsoak_runtime_external_bytes", "What its objects held outside that heap after a collection."},
    {"runtime_heap_limit_bytes", &Sample::runtime_heap_limit_bytes, Sum::of_processes, Shown::runtime,
     "heapsoak_runtime_heap_limit_bytes", "A language runtime's own limit on its heap."},
    {"class_metadata_limit_bytes", &Sample::class_metadata_limit_bytes, Sum::of_processes},
    {"runtime_readings", &Sample::runtime_readings, Sum::of_processes},
    {"collected_malloc_bytes", &Sample::collected_malloc_bytes, Sum::of_processes},
    {"runtime_collections", &Sample::runtime_collections, Sum::of_processes, Shown::counter,
     "heapsoak_runtime_collections_total", "Collections of the whole of a language runtime's heap."},
});

// In the order of their columns.
template <Shown... places>
consteval auto figures_shown_as() {
  constexpr auto is_shown = [](const FigureColumn& each) { return ((each.shown == places) || ...); };
  std::array<FigureColumn, std::ranges::count_if(figure_columns, is_shown)> shown{};
  std::ranges::copy_if(figure_columns, shown.begin(), is_shown);
  return shown;
}

// Only the first three are resident, and parts of what lies outside the allocator.
inline constexpr auto parts_outside_heap = figures_shown_as<Shown::outside>();
// Things of which the system gives a process only so many.
inline constexpr auto resources = figures_shown_as<Shown::resource>();
// Charts show the highest of each.
inline constexpr auto charted_figures = figures_shown_as<Shown::outside, Shown::runtime, Shown::resource>();

inline void add_process_to(Sample& sum, const Sample& process) {
  for (const FigureColumn& column : figure_columns) {
    if (column.sum == Sum::of_processes) sum.*column.member += process.*column.member;
  }
}

static_assert(sizeof(Sample) == (counter_columns.size() + figure_columns.size()) * sizeof(std::int64_t),
              "every member of Sample needs a column");

}  // namespace heapsoak
