#pragma once

#include <optional>
#include <string>
#include <string_view>

// The times that loops print between a tool's lines, or before them.
namespace heapsoak::series {

inline constexpr std::string_view advice_on_language =
    "only English is read, so set LC_ALL=C where the log is written";

// The moment on a line that holds nothing else, as `date` prints it in any of its English forms.
std::optional<std::string> time_on_line(std::string_view line);

struct StampedLine {
  std::optional<std::string> time;
  std::string_view rest;  // the whole line, if it does not begin with a time
};
StampedLine split_stamp(std::string_view line);

// Whether it has words, and just the numbers of a day, a year and a clock, as `date` prints in any language.
bool looks_like_date(std::string_view line);

}  // namespace heapsoak::series
