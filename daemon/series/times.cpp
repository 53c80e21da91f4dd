#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.hpp"
#include "base/units.hpp"
#include "series/cells.hpp"
#include "series/logs/stamps.hpp"

namespace heapsoak::series {
namespace {

constexpr double day = 86400;

struct NamedUnit {
  std::string_view words;
  double seconds;
};
constexpr std::array<NamedUnit, 7> named_units{{{"ns nanos nanoseconds", 1e-9},
                                                {"us µs micros microseconds", 1e-6},
                                                {"ms msec millis milliseconds", 1e-3},
                                                {"s sec secs second seconds", 1},
                                                {"m min mins minute minutes", 60},
                                                {"h hr hrs hour hours", 3600},
                                                {"d day days", day}}};

// A word where a time should be marks a summary row, such as a total.
bool is_timeless(std::string_view cell) {
  return cell.find_first_of("0123456789") == std::string_view::npos || is_missing(cell);
}

// A line of prose under the table, such as "Exported on 3 May" or "(120 rows)".
bool is_remark(const Table& table, std::size_t row, std::size_t column) {
  for (std::size_t other = 0; other < table.columns().size(); ++other) {
    if (other != column && looks_like_number(table.cell(row, other))) return false;
  }
  return true;
}

// The unit of bare numbers: from their size if they count from 1970, else from the column's name.
double find_time_unit(const Table& table, std::size_t column, const std::vector<double>& times,
                      std::vector<std::string>& notes) {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (const double time : times) {
    least = std::fmin(least, time);
    most = std::fmax(most, time);
  }
  const std::string& name = table.columns()[column].name;
  for (const double unit : {1.0, 1e-3, 1e-6, 1e-9}) {
    if (least * unit > 9e8 && most * unit < 4.2e9 && !has_word(name, "elapsed uptime monotonic")) return unit;
  }
  std::vector<std::string> words = words_of(name);
  std::ranges::reverse(words);  // the unit comes last
  for (const std::string& word : words) {
    for (const NamedUnit& unit : named_units) {
      if (is_one_of(word, unit.words)) return unit.seconds;
    }
  }
  const bool spreadsheet_days = least > 36500 && most < 73000;
  if (most > 4.2e9 || (spreadsheet_days && most - least <= static_cast<double>(times.size()))) {
    fail("the times in '{}', from {} to {}, could be {}; pass --time-unit with one of ns, us, ms, s, m, h, d",
         name, least, most, spreadsheet_days ? "seconds or a spreadsheet's days" : "in several units");
  }
  notes.push_back(fmt::format("took '{}' as seconds; --time-unit changes that", name));
  return 1;
}

std::vector<double> read_numeric_times(const Table& table, std::size_t column, const CsvOptions& options,
                                       std::vector<std::string>& notes) {
  const char mark = find_decimal_mark(table, column, options);
  std::vector<double> times(table.size(), NAN);
  std::vector<std::size_t> bare_rows;
  for (std::size_t row = 0; row < table.size(); ++row) {
    const std::string_view cell = table.cell(row, column);
    if (is_timeless(cell)) continue;
    const std::optional<Quantity> quantity = read_quantity(cell, mark);
    if (quantity && quantity->unit != ValueUnit::bytes) {
      times[row] = quantity->value;
      if (quantity->unit == ValueUnit::none) bare_rows.push_back(row);
      continue;
    }
    try {
      times[row] = to_seconds(parse_duration(cell));
    } catch (const Error&) {
      if (!is_remark(table, row, column))
        reject_cell(table, row, column,
                    fmt::format("is not a time; --time chooses another column, and {}", advice_on_language));
    }
  }
  if (std::ranges::all_of(bare_rows, [&](std::size_t row) { return times[row] == 0; })) return times;
  const double unit = options.time_unit ? *options.time_unit : find_time_unit(table, column, times, notes);
  for (const std::size_t row : bare_rows) times[row] *= unit;
  return times;
}

// Digits alone, as in 20240131 or 20240131235959, are dates only if every one of them is a real day.
std::optional<std::vector<double>> read_packed_dates(const Table& table, std::size_t column) {
  std::vector<double> times(table.size(), NAN);
  for (std::size_t row = 0; row < table.size(); ++row) {
    const std::string_view cell = table.cell(row, column);
    if (is_timeless(cell)) continue;
    const auto moment = cell.size() == 8 || cell.size() == 14 ? scan_moment(cell) : std::nullopt;
    const auto time = moment ? epoch_seconds(*moment, DateOrder::day_first) : std::nullopt;
    if (!time) return std::nullopt;
    times[row] = *time;
  }
  return times;
}

using Moments = std::vector<std::optional<Moment>>;

DateOrder find_date_order(const Table& table, std::size_t column, const Moments& moments) {
  std::optional<std::size_t> first;
  bool several_days = false;
  for (std::size_t row = 0; row < moments.size(); ++row) {
    if (!moments[row] || !moments[row]->order_unknown) continue;
    if (moments[row]->day > 12) return DateOrder::day_first;
    if (moments[row]->month > 12) return DateOrder::month_first;
    first = first.value_or(row);
    several_days |=
        moments[row]->day != moments[*first]->day || moments[row]->month != moments[*first]->month;
  }
  if (!several_days) return DateOrder::day_first;  // either gives the same intervals
  reject_cell(table, *first, column,
              "could have the day or the month first; pass --date-order dmy or --date-order mdy");
}

// A clock with no date starts again at midnight.
void unwrap_midnights(std::vector<double>& times) {
  if (std::ranges::any_of(times, [](double time) { return time > day; })) return;
  // One of 12 hours that lacks AM and PM does so at one o'clock.
  const auto is_off_dial = [](double time) { return time < 3600 || time >= 13 * 3600; };
  const auto passes_one = [](double before, double time) { return before >= 12 * 3600 && time < 2 * 3600; };
  const bool has_half_days = std::ranges::none_of(times, is_off_dial) &&
                             std::ranges::adjacent_find(times, passes_one) != times.end();
  const double round = has_half_days ? day / 2 : day;
  double before = NAN;
  for (double& time : times) {
    if (std::isnan(time)) continue;
    if (!std::isnan(before)) time += round * std::round((before - time) / round);
    before = time;
  }
}

std::vector<double> read_moments(const Table& table, const TimeColumns& columns, const CsvOptions& options) {
  Moments moments(table.size());
  std::array<std::optional<std::size_t>, 2> first_row;  // without a date, and with one
  for (std::size_t row = 0; row < table.size(); ++row) {
    const std::string_view cell = table.cell(row, columns.main);
    if (is_timeless(cell)) continue;
    moments[row] = columns.clock ? scan_moment(fmt::format("{} {}", cell, table.cell(row, *columns.clock)))
                                 : scan_moment(cell);
    if (!moments[row] && is_remark(table, row, columns.main)) continue;
    if (!moments[row])
      reject_cell(
          table, row, columns.main,
          fmt::format("is not a time such as 2024-01-31 23:59:59; --time chooses another column, and {}",
                      advice_on_language));
    auto& first = first_row.at(moments[row]->has_date ? 1 : 0);
    first = first.value_or(row);
  }
  if (first_row[0] && first_row[1])
    reject_cell(table, *first_row[0], columns.main, "has no date, but other rows do");
  const DateOrder order =
      options.date_order ? *options.date_order : find_date_order(table, columns.main, moments);
  std::vector<double> times(table.size(), NAN);
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (!moments[row]) continue;
    const std::optional<double> time = epoch_seconds(*moments[row], order);
    if (!time) {
      reject_cell(table, row, columns.main,
                  !moments[row]->order_unknown    ? "is not a day of the calendar"
                  : order == DateOrder::day_first ? "is not a date with the day first; see --date-order"
                                                  : "is not a date with the month first; see --date-order");
    }
    times[row] = *time;
  }
  if (first_row[0]) unwrap_midnights(times);
  return times;
}

}  // namespace

std::vector<double> read_times(const Table& table, const TimeColumns& columns, const CsvOptions& options,
                               std::vector<std::string>& notes) {
  if (table.columns()[columns.main].content == Content::times) return read_moments(table, columns, options);
  if (!options.time_unit) {
    if (auto times = read_packed_dates(table, columns.main)) return *std::move(times);
  }
  return read_numeric_times(table, columns.main, options, notes);
}

}  // namespace heapsoak::series
