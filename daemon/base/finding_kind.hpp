#pragma once

#include <array>
#include <string_view>

namespace heapsoak {

enum class FindingKind {
  leak,
  fragmentation,
  off_heap_growth,
  resource_leak,
  growth,
  bloat,
  retention,
  slowdown,
  budget,
  regression,
  crash,
  hang,
  memory_limit,
  error,
};

// In the order of FindingKind.
inline constexpr std::array<std::string_view, 14> finding_names{
    "leak",     "fragmentation", "off_heap_growth", "resource_leak", "growth", "bloat",        "retention",
    "slowdown", "budget",        "regression",      "crash",         "hang",   "memory_limit", "error"};

constexpr std::string_view name_of(FindingKind kind) {
  return finding_names.at(static_cast<std::size_t>(kind));
}

}  // namespace heapsoak
