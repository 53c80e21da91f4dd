#pragma once

#include <sys/types.h>
#include <string_view>
#include <vector>

#include <span>
#include "base/address_range.hpp"
#include "base/files.hpp"
#include "base/units.hpp"

namespace heapsoak {

enum class AreaKind { anonymous, stack, file, shared };

inline constexpr std::int64_t smallest_stack = 16 * kib;

// One entry of /proc/PID/smaps, or of maps, which has no sizes.
struct MemoryArea {
  AddressRange range;
  std::string_view permissions;  // as "r-xp"
  std::string_view name;
  dev_t device = 0;
  ino_t inode = 0;
  std::uint64_t offset = 0;  // in its file
  AreaKind kind = AreaKind::anonymous;
  std::int64_t resident = 0;
  std::int64_t proportional = 0;  // each page divided among the processes that share it
  std::int64_t anonymous = 0;     // of `resident`; in a file's area, the pages that were copied when written
  std::int64_t swapped = 0;       // divided like `proportional`

  std::int64_t size() const { return static_cast<std::int64_t>(range.end - range.begin); }
};

// Null if none holds the address.
const MemoryArea* area_at(std::span<const MemoryArea> areas, std::uintptr_t address);

// Whether its files live in memory, as those of memfd, tmpfs and System V do.
bool is_memory_device(dev_t device);

// Only the lines that `parse_smaps` has use for, which are a tenth of the file. Nothing if it cannot be read.
std::optional<std::string> read_smaps(const fs::path& file);
std::vector<MemoryArea> parse_smaps(std::string_view text);

}  // namespace heapsoak
