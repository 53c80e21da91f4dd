#pragma once

#include <array>

#include "base/sample.hpp"

namespace heapsoak {

// The members of a Sample, by the names under which they are stored.
template <typename Value>
struct SampleColumn {
  const char* name;
  Value Sample::*member;
};

inline constexpr std::array<SampleColumn<std::int64_t>, 5> counter_columns{{
    {"calls", &Sample::age},  // the name that release 0.1.0 gave it
    {"failed_calls", &Sample::failed_calls},
    {"skipped_calls", &Sample::skipped_calls},
    {"time_ns", &Sample::time_ns},
    {"running_ns", &Sample::running_ns},
}};

inline constexpr std::array<SampleColumn<Figure>, 41> figure_columns{{
    {"inputs_used", &Sample::inputs_used},
    {"minor_faults", &Sample::minor_faults},
    {"major_faults", &Sample::major_faults},
    {"resident_bytes", &Sample::resident_bytes},
    {"peak_resident_bytes", &Sample::peak_resident_bytes},
    {"total_call_ticks", &Sample::total_call_ticks},
    {"recent_p99_ticks", &Sample::recent_p99_ticks},
    {"recent_slowest_ticks", &Sample::recent_slowest_ticks},
    {"recent_typical_ticks", &Sample::recent_typical_ticks},
    {"harness_bytes", &Sample::harness_bytes},
    {"held_bytes", &Sample::held_bytes},
    {"touched_bytes", &Sample::touched_bytes},
    {"node_resident_bytes", &Sample::node_resident_bytes},
    {"code_bytes", &Sample::code_bytes},
    {"allocator_allocated_bytes", &Sample::allocator_allocated_bytes},
    {"allocator_active_bytes", &Sample::allocator_active_bytes},
    {"allocator_resident_bytes", &Sample::allocator_resident_bytes},
    {"allocator_mapped_bytes", &Sample::allocator_mapped_bytes},
    {"allocator_retained_bytes", &Sample::allocator_retained_bytes},
    {"allocations", &Sample::allocations},
    {"frees", &Sample::frees},
    {"abandoned_blocks", &Sample::abandoned_blocks},
    {"allocated_bytes", &Sample::allocated_bytes},
    {"skipped_allocations", &Sample::skipped_allocations},
    {"skipped_allocated_bytes", &Sample::skipped_allocated_bytes},
    {"max_allocations_per_call", &Sample::max_allocations_per_call},
    {"live_bytes", &Sample::live_bytes},
    {"peak_live_bytes", &Sample::peak_live_bytes},
    {"stack_bytes", &Sample::stack_bytes},
    {"file_bytes", &Sample::file_bytes},
    {"shared_bytes", &Sample::shared_bytes},
    {"unmapped_shared_bytes", &Sample::unmapped_shared_bytes},
    {"shared_capacity_bytes", &Sample::shared_capacity_bytes},
    {"swapped_bytes", &Sample::swapped_bytes},
    {"fork_shared_bytes", &Sample::fork_shared_bytes},
    {"runtime_heap_bytes", &Sample::runtime_heap_bytes},
    {"descriptors", &Sample::descriptors},
    {"mappings", &Sample::mappings},
    {"threads", &Sample::threads},
    {"processes", &Sample::processes},
    {"aligned_allocations", &Sample::aligned_allocations},
}};

static_assert(sizeof(Sample) == (counter_columns.size() + figure_columns.size()) * sizeof(std::int64_t),
              "every member of Sample needs a column");

}  // namespace heapsoak
