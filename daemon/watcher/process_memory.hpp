#pragma once

#include <string>
#include <vector>

#include "base/proc.hpp"
#include "inspect/census.hpp"
#include "inspect/memory_map.hpp"
#include "probe/region.hpp"

namespace heapsoak {

// "python", "node" and so on, if the file is of a language runtime with a heap of its own. Otherwise empty.
std::string_view runtime_of_file(std::string_view path);

struct ProcessMemory {
  std::int64_t resident = 0;
  std::int64_t proportional = 0;
  std::int64_t peak_resident = 0;
  std::int64_t mapped = 0;  // private and writable, as a heap is
  // Parts of `proportional`.
  Figure held;
  std::int64_t harness = 0;
  std::int64_t code = 0;
  std::int64_t stacks = 0;
  std::int64_t files = 0;
  std::int64_t shared = 0;

  std::int64_t anonymous_resident = 0;
  std::int64_t fork_shared = 0;  // by so much its anonymous memory exceeds its share of that
  std::int64_t swapped = 0;
  std::string jvm_counter_file;

  bool is_readable = true;  // if not, `proportional` is the resident size
  bool has_region = false;
  std::string runtime;
};

// Nothing once it has died. Without its region, what the allocator holds is unknown.
std::optional<ProcessMemory> measure_process(pid_t pid, const probe::Region* region, Census& census);

// Far cheaper. All is 0 once it has died.
MemoryStatus memory_status_of(pid_t pid);

}  // namespace heapsoak
