#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace heapsoak {

using Duration = std::chrono::nanoseconds;

inline constexpr std::uint64_t kib = 1024;
inline constexpr std::uint64_t mib = 1024 * kib;
inline constexpr std::uint64_t gib = 1024 * mib;

constexpr double to_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }
constexpr Duration from_seconds(double seconds) { return Duration(static_cast<std::int64_t>(seconds * 1e9)); }

// Parsers take "1_000" and "1e3", refuse negative values, and throw an Error that quotes the text.
double parse_number(std::string_view text);
std::uint64_t parse_count(std::string_view text);
std::uint64_t parse_size(std::string_view text);  // "2 GiB"; a bare number is bytes
Duration parse_duration(std::string_view text);   // "1h30m"; a unit is required
double parse_percentage(std::string_view text);   // "3%" gives 0.03

// For people: about three significant digits.
std::string format_bytes(double bytes);
std::string format_age(std::int64_t milliseconds);
std::string format_seconds(double seconds);
std::string format_number(double number);
std::string format_count(std::uint64_t count);  // exact, as "1,234,567"
// As "1 call" or "1,200 calls".
std::string format_count(std::uint64_t count, std::string_view noun);

}  // namespace heapsoak
