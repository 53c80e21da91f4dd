#pragma once

#include <ctime>
#include <optional>
#include <string>

namespace heapsoak {

// The seconds since 1970 of a run's start, which is stored in ISO 8601 and UTC.
inline std::optional<double> parse_timestamp(const std::string& text) {
  std::tm parts{};
  if (::strptime(text.c_str(), "%FT%TZ", &parts) == nullptr) return std::nullopt;
  return static_cast<double>(::timegm(&parts));
}

}  // namespace heapsoak
