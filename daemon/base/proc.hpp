#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/sample.hpp"

// Parsers for the kernel's text files. They allocate nothing, so a measured process can use them.
namespace heapsoak {

// The value of the first "key: value" line.
std::optional<std::string_view> proc_field(std::string_view text, std::string_view key);

// The value of a "key: 123 kB" line, in bytes.
std::optional<std::int64_t> proc_bytes(std::string_view text, std::string_view key);

struct MemoryStatus {
  std::int64_t resident = 0;
  std::int64_t peak_resident = 0;
  std::int64_t anonymous = 0;
  std::int64_t file = 0;
  std::int64_t shared = 0;
  Figure swapped;
};

// From an open /proc/PID/status. Nothing once the process has died.
std::optional<MemoryStatus> read_memory_status(int status_descriptor);
std::optional<MemoryStatus> parse_memory_status(std::string_view status);

}  // namespace heapsoak
