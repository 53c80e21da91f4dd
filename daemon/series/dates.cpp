#include "series/dates.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <chrono>
#include <cstring>
#include <ctime>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "tabular/words.hpp"

namespace heapsoak::series {
namespace {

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

struct DateFormat {
  const char* pattern;
  enum { year_first, day_first, either_first, month_first } order;
};

// Nobody who writes dots puts the month first.
constexpr std::array<DateFormat, 9> digit_dates{{{"%Y-%m-%d", DateFormat::year_first},
                                                 {"%Y/%m/%d", DateFormat::year_first},
                                                 {"%Y.%m.%d", DateFormat::year_first},
                                                 {"%d.%m.%Y", DateFormat::day_first},
                                                 {"%d/%m/%Y", DateFormat::either_first},
                                                 {"%d-%m-%Y", DateFormat::either_first},
                                                 {"%m/%d/%Y", DateFormat::month_first},
                                                 {"%m-%d-%Y", DateFormat::month_first},
                                                 {"%Y%m%d", DateFormat::year_first}}};

// One whose offset is not known, such as IST.
bool is_name_of_zone(std::string_view word) {
  const bool is_capitals = std::ranges::all_of(word, [](unsigned char each) { return std::isupper(each); });
  return (is_capitals && word.size() >= 3 && word.size() <= 5 && word.ends_with('T') &&
          !is_one_of(word, "VIRT STAT START HOST")) ||
         is_one_of(word, "WIB WITA ChST");
}

// strptime reads the parts of a moment, which come in too many orders to list.
class Scanner {
 public:
  explicit Scanner(const char* text) : rest_(text) {}

  std::optional<Moment> scan() {
    while (*rest_ != '\0') {
      const std::size_t digits = std::strspn(rest_, "0123456789");
      if (!(digits > 0 ? take_clock(digits) || take_date(digits) || take_day_or_year(digits)
                       : take_offset() || take_word() || take_separator()))
        return std::nullopt;
    }
    moment_.seconds -= offset_.value_or(0);
    if (!year_ && !month_ && !day_)
      return moment_.has_clock && !moment_.has_unknown_word && !has_unknown_zone_ ? std::optional(moment_)
                                                                                  : std::nullopt;
    if (!year_ || !month_ || !day_ || hours_ > 24) return std::nullopt;
    moment_.has_date = true;
    moment_.year = *year_ < 100 ? *year_ + (*year_ < 70 ? 2000 : 1900) : *year_;
    moment_.month = *month_;
    moment_.day = *day_;
    return moment_.year >= 1900 && moment_.year < 2200 ? std::optional(moment_) : std::nullopt;
  }

 private:
  bool take(const char* pattern) {
    const char* end = ::strptime(rest_, pattern, &parts_);
    if (end != nullptr) rest_ = end;
    return end != nullptr;
  }

  int take_number() { return static_cast<int>(std::strtol(rest_, const_cast<char**>(&rest_), 10)); }

  bool take_date(std::size_t digits) {
    for (const auto [pattern, order] : digit_dates) {
      const bool is_packed = std::strlen(pattern) == 6;
      if (month_ || (order == DateFormat::year_first) != (digits >= 4) || is_packed != (digits >= 8) ||
          !take(pattern))
        continue;
      year_ = parts_.tm_year + 1900;
      month_ = parts_.tm_mon + 1;
      day_ = parts_.tm_mday;
      moment_.order_unknown = order == DateFormat::either_first || order == DateFormat::month_first;
      if (order == DateFormat::month_first) std::swap(month_, day_);
      return true;
    }
    return false;
  }

  // Beside the name of a month.
  bool take_day_or_year(std::size_t digits) {
    std::optional<int>& part = digits == 4 || day_ ? year_ : day_;
    if (part || digits > 4 || (&part == &year_ && digits % 2 == 1)) return false;
    part = take_number();
    return day_ <= 31;
  }

  // An elapsed time may have more than 23 hours.
  bool take_clock(std::size_t digits) {
    if (moment_.has_clock) return false;
    parts_.tm_sec = 0;
    if (digits == 6 && day_ && take("%H%M%S")) {
      hours_ = parts_.tm_hour;
    } else if (digits <= 8 && rest_[digits] == ':' && std::strspn(rest_ + digits + 1, "0123456789") == 2) {
      hours_ = take_number();
      if (!take(":%M:%S") && !take(":%M")) return false;
    } else {
      return false;
    }
    moment_.seconds = hours_ * 3600.0 + parts_.tm_min * 60 + parts_.tm_sec;
    if (take(".") || take(",")) {
      for (double weight = 0.1; std::isdigit(static_cast<unsigned char>(*rest_)) != 0; weight /= 10)
        moment_.seconds += weight * (*rest_++ - '0');
    }
    return moment_.has_clock = true;
  }

  bool take_offset() {
    if (!moment_.has_clock || (*rest_ != '+' && *rest_ != '-')) return false;
    // Browsers write GMT+1.
    const bool is_short = std::strspn(rest_ + 1, "0123456789") == 1;
    if (!is_short && !take("%z")) return false;
    offset_ = is_short ? take_number() * 3600 : parts_.tm_gmtoff;
    return true;
  }

  bool take_word() {
    std::size_t size = 0;
    while (std::isalpha(static_cast<unsigned char>(rest_[size])) != 0) ++size;
    if (size == 0) return false;
    const std::string_view written(std::exchange(rest_, rest_ + size), size);
    const std::string word = lowercase(written);
    const auto is_all = [&](const char* pattern) {
      return ::strptime(word.c_str(), pattern, &parts_) == word.c_str() + size;
    };
    if (is_one_of(word, "t at st nd rd th") || is_all("%a")) return true;
    if (word == "am" || word == "pm") {
      moment_.seconds += 3600.0 * (hours_ % 12 - hours_ + (word == "pm" ? 12 : 0));
      if (moment_.has_clock && hours_ <= 12) return true;
      rest_ = written.data();
      return false;
    }
    for (const Zone& zone : zones) {
      if (!is_one_of(word, zone.names)) continue;
      offset_ = offset_.value_or(zone.hours * 3600);
      return moment_.has_clock;
    }
    if (month_ || (!is_all("%b") && !is_all("%bt"))) {
      if (moment_.has_clock && is_name_of_zone(written)) return has_unknown_zone_ = true;
      // A weekday comes first. A later word could be the true month, or mean PM.
      if (!day_ && !month_ && !year_ && !moment_.has_clock) return moment_.has_unknown_word = true;
      rest_ = written.data();
      return false;
    }
    month_ = parts_.tm_mon + 1;
    return true;
  }

  bool take_separator() {
    return std::ranges::any_of(std::array{"-", "/", ".", ",", "_", "\u202F", "\u00A0"},
                               [&](const char* each) { return take(each); }) ||
           (*rest_ == ' ' && take(" "));
  }

  const char* rest_;
  std::tm parts_{};
  Moment moment_;
  std::optional<int> year_;
  std::optional<int> month_;
  std::optional<int> day_;
  int hours_ = 0;
  bool has_unknown_zone_ = false;
  std::optional<double> offset_;
};

}  // namespace

std::optional<Moment> scan_moment(std::string_view text) { return Scanner(std::string(text).c_str()).scan(); }

std::optional<double> epoch_seconds(const Moment& moment, DateOrder order) {
  const bool swapped = moment.order_unknown && order == DateOrder::month_first;
  const std::chrono::year_month_day date{std::chrono::year(moment.year),
                                         std::chrono::month(swapped ? moment.day : moment.month),
                                         std::chrono::day(swapped ? moment.month : moment.day)};
  if (!date.ok()) return std::nullopt;
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) * 86400 + moment.seconds;
}

}  // namespace heapsoak::series
