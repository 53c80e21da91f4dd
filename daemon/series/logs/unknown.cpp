#include "series/logs/unknown.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "series/left_out.hpp"
#include "series/logs/lines.hpp"
#include "series/logs/stamps.hpp"
#include "tabular/numbers.hpp"

namespace heapsoak::series {
namespace {

// Twelve counts, and then the shares of the processors' time.
bool is_row_of_vmstat(const Words& words) {
  if (words.size() < 17 || !std::all_of(words.begin(), words.begin() + 17, is_digits)) return false;
  double shares = 0;
  for (std::size_t i = 12; i < 17; ++i) shares += read_quantity(words[i], '.').value_or(Quantity{}).value;
  return shares >= 97 && shares <= 103;
}

// Whether its first words, with a zone among them, are a date that cannot be read.
bool begins_with_foreign_date(std::string_view line) {
  const Words words = words_in(line.substr(0, 128));
  const auto is_zone = [](std::string_view word) {
    return word.size() >= 3 && word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == std::string_view::npos;
  };
  for (auto end = words.begin(); end != words.end() && end - words.begin() < 8; ++end) {
    if (std::any_of(words.begin(), end + 1, is_zone) && looks_like_date({line.begin(), end->end()}))
      return true;
  }
  return false;
}

}  // namespace

void refuse_unknown_log(std::string_view text) {
  const std::string start = as_shown(text.substr(0, 1 << 18));
  LeftOut timeless;
  std::size_t looks = 0;
  std::size_t stamped = 0;
  std::size_t dates_in_words = 0;
  bool follows_date = false;
  bool has_clock_rows = false;
  for (Lines lines(start); const auto line = lines.next();) {
    if (line->empty()) continue;
    const StampedLine split = split_stamp(*line);
    if (lines.number() == 1 && is_row_of_vmstat(words_in(split.rest)))
      fail(
          "these are rows of vmstat without its header, which alone tells what the sizes are; put that above them");
    if (split.rest.empty() || (!split.time && looks_like_date(*line))) {
      follows_date = true;
      dates_in_words += looks_like_date(*line) && !line->starts_with('#') ? 1 : 0;
    } else if (split.time) {
      ++stamped;
      has_clock_rows = has_clock_rows || !looks_like_date(*split.time);
    } else if (has_digit(*line)) {
      looks += std::exchange(follows_date, false) ? 1 : 0;
      timeless.add(lines.number(), *line);
    }
  }
  if (dates_in_words >= 10 && 5 * dates_in_words > stamped && timeless.count() <= stamped && has_clock_rows)
    fail("dates stand between rows that begin with another time; keep the tool's header, or pass --time");
  if (looks < 3 || timeless.count() <= stamped) return;
  fail(
      "dates stand between rows of no tool that is known, and that would leave out {}. Keep the tool's header, "
      "or write a table with a time in each row; {}",
      timeless.describe("with no time"), advice_on_language);
}

std::string with_dates_quoted(std::string_view text) {
  std::string quoted;
  quoted.reserve(text.size());
  for (Lines lines(text); const auto line = lines.next();) {
    const bool has_words = std::ranges::any_of(*line, [](unsigned char each) { return each >= 'A'; });
    const StampedLine split = has_words ? split_stamp(*line) : StampedLine();
    if (has_words && !split.time && !line->starts_with('#') && !looks_like_date(*line) &&
        begins_with_foreign_date(*line))
      fail("the date on line {} cannot be read: {}; {}", lines.number(), excerpt(*line), advice_on_language);
    const bool is_in_words = split.time && !split.rest.empty() && !line->starts_with('#') &&
                             line->find_first_of("JFMASOND") < line->find(':');
    quoted += is_in_words ? fmt::format("\"{}\" {}", *split.time, split.rest) : std::string(*line);
    if (!lines.is_unfinished()) quoted += '\n';
  }
  return quoted;
}

}  // namespace heapsoak::series
