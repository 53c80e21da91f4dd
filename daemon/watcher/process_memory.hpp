#pragma once

#include <string>
#include <vector>

#include "probe/region.hpp"

namespace heapsoak {

// One entry of /proc/PID/smaps.
struct MemoryArea {
  AddressRange range;
  std::string_view permissions;  // as "r-xp"
  std::string_view name;
  std::int64_t resident = 0;
  std::int64_t proportional = 0;  // each page divided among the processes that share it
};

std::vector<MemoryArea> parse_smaps(std::string_view text);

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

  bool is_readable = true;  // if not, `proportional` is the resident size
  bool has_region = false;
  std::string runtime;
};

// Nothing once it has died. Without its region, what the allocator holds is unknown.
std::optional<ProcessMemory> measure_process(pid_t pid, const probe::Region* region);

// Far cheaper. 0 once it has died.
std::int64_t resident_bytes_of(pid_t pid);

}  // namespace heapsoak
