#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace heapsoak {

// What a sampled stack has made. Descriptors and goroutines are counted, and the others are measured in
// bytes. The last two come from a language runtime, and not from the probe.
enum class SiteKind : std::uint8_t {
  heap,
  descriptors,
  anonymous_mappings,
  other_mappings,
  runtime_heap,
  goroutines
};

inline constexpr std::array<std::string_view, 6> site_kind_names{
    "heap", "descriptors", "anonymous_mappings", "other_mappings", "runtime_heap", "goroutines"};

}  // namespace heapsoak
