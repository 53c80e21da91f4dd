#pragma once

#include <optional>
#include <string_view>

namespace heapsoak::series {

enum class DateOrder { day_first, month_first };

// A date, a time of day or both, as written.
struct Moment {
  bool has_date = false;
  bool has_clock = false;
  // In 01/02/2024, `day` is 1 and `month` is 2 until the file's order is known.
  bool order_unknown = false;
  // Before a whole date, as a weekday in another language is.
  bool has_unknown_word = false;
  int year = 1970;
  int month = 1;
  int day = 1;
  double seconds = 0;  // since midnight, in UTC if a zone was given
};

// ISO 8601, dates in digits or with English month names, and clocks of 12 or 24 hours.
std::optional<Moment> scan_moment(std::string_view text);

// Since 1970. Nothing if there is no such day.
std::optional<double> epoch_seconds(const Moment& moment, DateOrder order);

}  // namespace heapsoak::series
