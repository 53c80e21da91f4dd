#pragma once

#include <string>
#include <vector>

#include <functional>
#include "base/proc.hpp"
#include "inspect/census.hpp"
#include "inspect/memory_map.hpp"
#include "probe/region.hpp"
#include "watcher/runtime_heaps.hpp"

namespace heapsoak {

struct ProcessMemory {
  pid_t thread = 0;  // under whose id /proc has shown all this
  std::int64_t resident = 0;
  std::int64_t proportional = 0;
  std::int64_t peak_resident = 0;
  std::int64_t anonymous_resident = 0;
  std::int64_t mapped = 0;  // private and writable, as a heap is
  Sample figures;           // that add up over processes; its resident size there is `proportional`

  bool is_readable = true;  // if not, `proportional` is the resident size
  bool has_region = false;
  std::string runtime;
  std::string heap_unread_because;
};

// Nothing once it has died. Without its region, what the allocator holds is unknown, and without `runtimes`
// their own figures.
std::optional<ProcessMemory> measure_process(pid_t pid, const probe::Region* region, Census& census,
                                             RuntimeHeaps* runtimes = nullptr);

// For a process that has no probe. `find_heap` gives what its allocator has from the kernel, if that is
// known.
using AddressRanges = std::vector<AddressRange>;  // in order, and apart
using FindHeap = std::function<std::optional<AddressRanges>(pid_t thread, std::span<const MemoryArea>)>;
std::optional<ProcessMemory> measure_from_outside(pid_t pid, Census& census, const FindHeap& find_heap,
                                                  RuntimeHeaps& runtimes);

// Adds only its descriptors and mappings to the census, at a cost that does not grow with its size.
std::optional<MemoryStatus> count_holdings(pid_t pid, Census& census);

// Far cheaper. All is 0 once it has died.
MemoryStatus memory_status_of(pid_t pid);

}  // namespace heapsoak
