#include "base/units.hpp"

#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"

namespace heapsoak {
namespace {

struct Unit {
  std::string_view name;
  long double factor;
};

constexpr std::array<Unit, 11> size_units{{{"", 1},
                                           {"B", 1},
                                           {"KiB", 0x1p10L},
                                           {"MiB", 0x1p20L},
                                           {"GiB", 0x1p30L},
                                           {"TiB", 0x1p40L},
                                           {"KB", 1e3L},
                                           {"kB", 1e3L},
                                           {"MB", 1e6L},
                                           {"GB", 1e9L},
                                           {"TB", 1e12L}}};

constexpr std::array<Unit, 8> time_units{{{"ns", 1},
                                          {"us", 1e3L},
                                          {"µs", 1e3L},
                                          {"ms", 1e6L},
                                          {"s", 1e9L},
                                          {"m", 60e9L},
                                          {"h", 3600e9L},
                                          {"d", 86400e9L}}};

// Leaves room to add a duration to a clock reading.
constexpr long double longest_nanoseconds = 36500 * 86400e9L;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Takes a decimal number off the front. A long double holds every 64-bit count exactly.
std::optional<long double> take_number(std::string_view& text) {
  std::string plain;
  std::size_t at = text.starts_with('+') ? 1 : 0;
  const auto digit_at = [&](std::size_t i) { return i < text.size() && is_digit(text[i]); };
  const auto take_digits = [&] {
    for (; digit_at(at) || (at > 0 && digit_at(at - 1) && text.substr(at, 1) == "_" && digit_at(at + 1));
         ++at) {
      if (text[at] != '_') plain += text[at];
    }
  };
  take_digits();
  if (text.substr(at, 1) == "." && digit_at(at + 1)) {
    plain += text[at++];
    take_digits();
  }
  if (plain.empty()) return std::nullopt;
  if (at < text.size() && (text[at] == 'e' || text[at] == 'E')) {
    const std::size_t head = text.substr(at + 1, 1) == "-" || text.substr(at + 1, 1) == "+" ? 2 : 1;
    if (digit_at(at + head)) {
      plain += text.substr(at, head);
      at += head;
      take_digits();
    }
  }
  text = trim(text.substr(at));
  return std::strtold(plain.c_str(), nullptr);
}

std::optional<long double> find_factor(std::span<const Unit> units, std::string_view name) {
  for (const Unit& unit : units) {
    if (unit.name == name) return unit.factor;
  }
  return std::nullopt;
}

std::string_view without_sign(std::string_view text) {
  const std::string_view trimmed = trim(text);
  if (trimmed.starts_with('-')) fail("'{}' is negative", text);
  return trimmed;
}

std::uint64_t to_integer(long double value, std::string_view text) {
  if (value >= 0x1p64L) fail("'{}' is too large", text);
  return static_cast<std::uint64_t>(value);
}

std::string three_digits(double value) {
  const double size = std::abs(value);
  return fmt::format("{:.{}f}", value, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

}  // namespace

double parse_number(std::string_view text) {
  std::string_view rest = without_sign(text);
  const auto number = take_number(rest);
  if (!number || !rest.empty()) fail("'{}' is not a number", text);
  if (*number > std::numeric_limits<double>::max()) fail("'{}' is too large", text);
  return static_cast<double>(*number);
}

std::uint64_t parse_count(std::string_view text) {
  std::string_view rest = without_sign(text);
  const auto number = take_number(rest);
  if (!number || !rest.empty() || *number != std::floor(*number)) {
    fail("'{}' is not a whole number, such as 20000 or 20_000", text);
  }
  return to_integer(*number, text);
}

std::uint64_t parse_size(std::string_view text) {
  std::string_view rest = without_sign(text);
  const auto number = take_number(rest);
  const auto factor = find_factor(size_units, rest);
  if (!number || !factor) {
    fail("'{}' is not a size: write a number and one of B, KiB, MiB, GiB, KB, MB or GB", text);
  }
  return to_integer(std::round(*number * *factor), text);
}

Duration parse_duration(std::string_view text) {
  std::string_view rest = without_sign(text);
  long double total = 0;
  do {
    const auto number = take_number(rest);
    const std::string_view unit = rest.substr(0, rest.find_first_of("0123456789. "));
    const auto factor = find_factor(time_units, unit);
    if (!number || !factor) {
      fail("'{}' is not a time: write a number and a unit (ns, us, ms, s, m, h, d), as in 90s or 1h30m",
           text);
    }
    total += *number * *factor;
    rest = trim(rest.substr(unit.size()));
  } while (!rest.empty());
  if (total > longest_nanoseconds) fail("'{}' is too long; the limit is 100 years", text);
  return Duration(std::llround(total));
}

double parse_percentage(std::string_view text) {
  std::string_view rest = without_sign(text);
  const auto number = take_number(rest);
  if (!number || rest != "%") fail("'{}' is not a percentage, such as 3%", text);
  if (*number > 1e9L) fail("'{}' is too large", text);
  return static_cast<double>(*number / 100);
}

std::string format_bytes(double bytes) {
  if (std::abs(bytes) < 1024) return format_number(bytes) + " B";
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    bytes /= 1024;
    if (std::abs(bytes) < 1024) return three_digits(bytes) + " " + unit;
  }
  return three_digits(bytes / 1024) + " TiB";
}

std::string format_age(std::int64_t milliseconds) {
  return format_seconds(static_cast<double>(milliseconds) / 1000);
}

std::string format_seconds(double seconds) {
  if (seconds < 999.5e-9) return fmt::format("{:.0f} ns", seconds * 1e9);
  if (seconds < 999.5e-6) return three_digits(seconds * 1e6) + " us";
  if (seconds < 999.5e-3) return three_digits(seconds * 1e3) + " ms";
  if (seconds < 120) return three_digits(seconds) + " s";
  if (seconds < 7200) return three_digits(seconds / 60) + " min";
  if (seconds < 172800) return three_digits(seconds / 3600) + " h";
  return format_number(seconds / 86400) + " days";
}

std::string format_number(double number) {
  if (number < 0) return "-" + format_number(-number);
  if (number >= 999.5 && number < 1e18) return format_count(std::llround(number));
  return fmt::format("{:.3g}", number);
}

std::string format_count(std::uint64_t count) {
  std::string digits = fmt::format("{}", count);
  for (std::size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, ",");
  return digits;
}

std::string format_count(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

}  // namespace heapsoak
