#include "series/logs/stamps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "series/dates.hpp"
#include "series/logs/lines.hpp"
#include "tabular/words.hpp"

namespace heapsoak::series {
namespace {

constexpr std::size_t longest_stamp = 64;

// "Dec 30 10:00:00", as `ts` and syslog write it.
bool is_date_without_year(const Words& words) {
  return words.size() == 3 && !has_digit(words[0]) && is_digits(words[1]) &&
         scan_moment(fmt::format("{} {} 2000 {}", words[0], words[1], words[2]));
}

// Among a line's other cells, a word that is not known is one of those.
enum class Vocabulary { any, known };

std::optional<std::string> time_in(std::string_view line, Vocabulary allowed) {
  // As in `echo "=== $(date) ==="`.
  constexpr std::string_view ornament = "=-#*[]:\" ";
  line = line.substr(0, line.find_last_not_of(ornament) + 1);
  if (const std::size_t end = line.find(": ");
      end <= 9 && is_one_of(lowercase(line.substr(0, end)), "time date timestamp"))
    line.remove_prefix(end);
  line.remove_prefix(std::min(line.find_first_not_of(ornament), line.size()));
  if (line.size() > longest_stamp) return std::nullopt;
  if (is_digits(line) && (line.size() == 13 || line.size() == 19))
    return fmt::format("{}.{}", line.substr(0, 10), line.substr(10));
  if (line.find_first_not_of("0123456789.") == std::string_view::npos)
    return line.substr(0, line.find('.')).size() == 10 ? std::optional(std::string(line)) : std::nullopt;
  if (line.find(':') == std::string_view::npos) return std::nullopt;
  if (const auto moment = scan_moment(line);
      moment && (allowed == Vocabulary::any || !moment->has_unknown_word))
    return std::string(line);
  const Words words = words_in(line);
  return is_date_without_year(words) ? std::optional(std::string(words[2])) : std::nullopt;
}

}  // namespace

std::optional<std::string> time_on_line(std::string_view line) { return time_in(line, Vocabulary::any); }

StampedLine split_stamp(std::string_view line) {
  constexpr std::string_view separators = " \t,;|";
  StampedLine found{.rest = line};
  const std::size_t colon = line.substr(0, longest_stamp).find(':');
  for (std::size_t end = 1; end <= std::min(line.size(), longest_stamp); ++end) {
    const char next = end < line.size() ? line[end] : '\t';
    if (separators.find(next) == std::string_view::npos || line[end - 1] == ' ') continue;
    const bool may_be_time = end > colon || (end >= 10 && end <= 22 && has_digit(line.substr(1, 1)));
    if (auto time = may_be_time ? time_in(line.substr(0, end), Vocabulary::known) : std::nullopt)
      found = {std::move(time), line.substr(std::min(line.find_first_not_of(separators, end), line.size()))};
    // A comma may follow a weekday or a day. After the clock it ends the cell.
    if (colon == std::string_view::npos || (next != ' ' && (next != ',' || end > colon))) break;
    // After the padding of a column comes a figure, though it may look like a year or a date.
    if (found.time && line.substr(end).starts_with("  ")) break;
  }
  return found;
}

bool looks_like_date(std::string_view line) {
  if (line.size() > 2 * longest_stamp || line.find_first_of(";|\t") != std::string_view::npos) return false;
  std::size_t years = 0;
  std::size_t small_numbers = 0;
  for (std::size_t at = 0; (at = line.find_first_of(decimal_digits, at)) != std::string_view::npos;) {
    const std::size_t size = std::min(line.find_first_not_of(decimal_digits, at), line.size()) - at;
    const char before = at > 0 ? line[at - 1] : ' ';
    if (size == 3 || size > 4 || before == ',') return false;
    if (before != '+' && (before != '-' || at < 2 || line[at - 2] != ' '))
      ++(size == 4 ? years : small_numbers);
    at += size;
  }
  const bool has_letter =
      std::ranges::any_of(line, [](unsigned char each) { return std::isalpha(each) != 0 || each >= 0x80; });
  const std::size_t words = words_in(line).size();
  return has_letter && years == 1 && small_numbers >= 4 && small_numbers <= 5 && words >= 4 && words <= 12;
}

}  // namespace heapsoak::series
