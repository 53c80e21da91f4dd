#include "series/dates.hpp"

#include <array>
#include <cctype>
#include <chrono>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "series/table.hpp"

namespace heapsoak::series {
namespace {

constexpr std::array<std::string_view, 12> month_names{"january",   "february", "march",    "april",
                                                       "may",       "june",     "july",     "august",
                                                       "september", "october",  "november", "december"};
constexpr std::string_view weekdays =
    "mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday";

struct Zone {
  std::string_view names;
  int hours;
};
constexpr std::array<Zone, 10> zones{{{"z utc gmt wet", 0},
                                      {"cet bst west", 1},
                                      {"cest eet", 2},
                                      {"eest msk", 3},
                                      {"jst kst", 9},
                                      {"edt", -4},
                                      {"est cdt", -5},
                                      {"cst mdt", -6},
                                      {"mst pdt", -7},
                                      {"pst", -8}}};

struct Digits {
  int value = 0;
  std::size_t count = 0;
};

// Reads the parts of a moment in whatever order they come, and then sees whether they make one.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::optional<Moment> scan() {
    while (!rest_.empty()) {
      if (at_digit()) {
        if (!take_numeric_part()) return std::nullopt;
      } else if (std::isalpha(static_cast<unsigned char>(rest_.front())) != 0) {
        if (!take_word()) return std::nullopt;
      } else if (after_clock_ && (rest_.front() == '+' || rest_.front() == '-')) {
        if (!take_offset()) return std::nullopt;
      } else if (take(".")) {
        dotted_ = true;
      } else if (!take(" ") && !take("-") && !take("/") && !take(",") && !take("_") && !take("\u202F") &&
                 !take("\u00A0")) {
        return std::nullopt;
      }
    }
    moment_.seconds -= offset_;
    if (fields_.empty() && named_month_ == 0)
      return moment_.has_clock ? std::optional(moment_) : std::nullopt;
    return assemble_date() ? std::optional(moment_) : std::nullopt;
  }

 private:
  bool at_digit() const { return !rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9'; }

  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  Digits take_digits(std::size_t most) {
    Digits digits;
    for (; at_digit() && digits.count < most; rest_.remove_prefix(1), ++digits.count) {
      digits.value = digits.value * 10 + (rest_.front() - '0');
    }
    return digits;
  }

  bool take_numeric_part() {
    const Digits digits = take_digits(8);
    after_clock_ = false;
    if (digits.count == 8 && fields_.empty()) {
      fields_ = {{digits.value / 10000, 4}, {digits.value / 100 % 100, 2}, {digits.value % 100, 2}};
      return true;
    }
    if (digits.count == 6 && fields_.size() == 3) {
      return set_clock(digits.value / 10000, digits.value / 100 % 100, digits.value % 100);
    }
    if (!take(":")) {
      fields_.push_back(digits);
      return digits.count <= 4 && fields_.size() <= 3;
    }
    const Digits minutes = take_digits(2);
    const Digits seconds = take(":") ? take_digits(2) : Digits{0, 2};
    return minutes.count == 2 && seconds.count == 2 && set_clock(digits.value, minutes.value, seconds.value);
  }

  bool set_clock(int hours, int minutes, int seconds) {
    if (moment_.has_clock || minutes > 59 || seconds > 60 || at_digit()) return false;
    moment_.has_clock = after_clock_ = true;
    hours_ = hours;
    moment_.seconds = hours * 3600.0 + minutes * 60 + seconds;
    if (take(".") || take(",")) {
      for (double weight = 0.1; at_digit(); weight /= 10) moment_.seconds += weight * take_digits(1).value;
    }
    return true;
  }

  bool take_offset() {
    const int sign = rest_.front() == '-' ? -1 : 1;
    rest_.remove_prefix(1);
    const Digits hours = take_digits(2);
    take(":");
    offset_ = sign * (hours.value * 3600 + take_digits(2).value * 60);
    after_clock_ = false;
    has_offset_ = true;
    return hours.count > 0 && hours.value <= 14;
  }

  bool take_word() {
    std::size_t size = 0;
    while (size < rest_.size() && std::isalpha(static_cast<unsigned char>(rest_[size])) != 0) ++size;
    const std::string word = lowercase(rest_.substr(0, size));
    rest_.remove_prefix(size);
    if (word == "t" || is_one_of(word, "at st nd rd th") || is_one_of(word, weekdays)) return true;
    if (word == "am" || word == "pm") {
      if (!moment_.has_clock || hours_ > 12) return false;
      moment_.seconds += 3600 * (hours_ % 12 - hours_ + (word == "pm" ? 12 : 0));
      return true;
    }
    for (const Zone& zone : zones) {
      if (!is_one_of(word, zone.names)) continue;
      if (!has_offset_) offset_ = zone.hours * 3600;
      return moment_.has_clock;
    }
    for (std::size_t i = 0; i < month_names.size() && size >= 3 && named_month_ == 0; ++i) {
      if (!month_names[i].starts_with(word)) continue;
      named_month_ = static_cast<int>(i) + 1;
      return true;
    }
    return false;
  }

  bool assemble_date() {
    if (fields_.size() != (named_month_ == 0 ? 3 : 2) || hours_ > 24) return false;
    const bool year_first = fields_.front().count == 4;
    const Digits year = year_first ? fields_.front() : fields_.back();
    if (year.count != 2 && year.count != 4) return false;
    moment_.has_date = true;
    moment_.year = year.count == 2 ? year.value + (year.value < 70 ? 2000 : 1900) : year.value;
    moment_.day = year_first ? fields_.back().value : fields_.front().value;
    moment_.month = named_month_ == 0 ? fields_[1].value : named_month_;
    // Nobody who writes dots puts the month first.
    moment_.order_unknown = !year_first && named_month_ == 0 && !dotted_;
    return moment_.day <= 31 && moment_.month <= 31 && moment_.year >= 1900 && moment_.year < 2200;
  }

  std::string_view rest_;
  Moment moment_;
  std::vector<Digits> fields_;
  int named_month_ = 0;
  int hours_ = 0;
  int offset_ = 0;
  bool has_offset_ = false;
  bool after_clock_ = false;
  bool dotted_ = false;
};

}  // namespace

std::optional<Moment> scan_moment(std::string_view text) { return Scanner(text).scan(); }

std::optional<double> epoch_seconds(const Moment& moment, DateOrder order) {
  const bool swapped = moment.order_unknown && order == DateOrder::month_first;
  const std::chrono::year_month_day date{std::chrono::year(moment.year),
                                         std::chrono::month(swapped ? moment.day : moment.month),
                                         std::chrono::day(swapped ? moment.month : moment.day)};
  if (!date.ok()) return std::nullopt;
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) * 86400 + moment.seconds;
}

}  // namespace heapsoak::series
