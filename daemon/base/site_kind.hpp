#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace heapsoak {

// What a sampled stack has made. Descriptors are counted, and the others are measured in bytes.
enum class SiteKind : std::uint8_t { heap, descriptors, anonymous_mappings, other_mappings };

inline constexpr std::array<std::string_view, 4> site_kind_names{"heap", "descriptors", "anonymous_mappings",
                                                                 "other_mappings"};

}  // namespace heapsoak
