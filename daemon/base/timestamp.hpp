#pragma once

#include <fmt/chrono.h>

#include <ctime>
#include <optional>
#include <string>

namespace heapsoak {

// A run's start is stored in ISO 8601 and UTC.
inline std::string format_timestamp(std::time_t moment) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(moment));
}

// In seconds since 1970.
inline std::optional<double> parse_timestamp(const std::string& text) {
  std::tm parts{};
  if (::strptime(text.c_str(), "%FT%TZ", &parts) == nullptr) return std::nullopt;
  return static_cast<double>(::timegm(&parts));
}

}  // namespace heapsoak
