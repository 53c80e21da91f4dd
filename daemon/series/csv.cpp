#include "series/csv.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "series/logs/formats.hpp"
#include "series/roles.hpp"
#include "tabular/table_file.hpp"

namespace heapsoak::series {
namespace {

// The rows that have a time, oldest first. Rows with equal times keep the order in which they happened.
std::vector<std::size_t> order_rows(const Table& table, const std::vector<double>& times,
                                    std::vector<std::string>& notes) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < times.size(); ++row) {
    if (!std::isnan(times[row])) rows.push_back(row);
  }
  if (rows.empty()) fail("no row has a time; --time chooses the column");
  if (rows.size() < times.size()) {
    const auto first = std::ranges::find_if(times, [](double time) { return std::isnan(time); });
    notes.push_back(fmt::format("left out {} with no time, the first on line {}",
                                format_count(times.size() - rows.size(), "row"),
                                table.line(first - times.begin())));
  }
  if (times[rows.front()] > times[rows.back()]) std::ranges::reverse(rows);
  const auto time_of = [&](std::size_t row) { return times[row]; };
  if (!std::ranges::is_sorted(rows, {}, time_of)) std::ranges::stable_sort(rows, {}, time_of);
  return rows;
}

// The bytes that a bare number stands for, if the column's name ends in a unit, as "rss_kb" and "Real (MB)"
// do. The tools that write such names mean binary units.
std::optional<double> bytes_in_unit_of(const std::string& column, const CsvOptions& options) {
  if (options.byte_units.contains(column)) return options.byte_units.at(column);
  std::string name = lowercase(column.substr(0, column.find_last_not_of(")]") + 1));
  if (name.find('/') != std::string::npos || has_word(column, "per")) return std::nullopt;
  for (const auto& [unit, bytes] : std::initializer_list<std::pair<std::string_view, double>>{{"bytes", 1},
                                                                                              {"b", 1},
                                                                                              {"kb", kib},
                                                                                              {"kib", kib},
                                                                                              {"mb", mib},
                                                                                              {"mib", mib},
                                                                                              {"gb", gib},
                                                                                              {"gib", gib}}) {
    if (!name.ends_with(unit)) continue;
    const std::size_t start = name.size() - unit.size();
    // A lone b is a unit only in brackets. Another begins a word, by a sign or by a capital.
    const bool stands_apart =
        unit == "b" ? start > 0 && (name[start - 1] == '(' || name[start - 1] == '[')
                    : start == 0 || std::isalpha(static_cast<unsigned char>(name[start - 1])) == 0 ||
                          (column[start] != name[start] && column[start - 1] == name[start - 1]);
    if (stands_apart) return bytes;
  }
  return std::nullopt;
}

// Sorts the values of one column into series.
void add_series(const Table& table, const Roles& roles, std::size_t column, const std::vector<double>& times,
                const std::vector<std::size_t>& rows, const CsvOptions& options, Reading& reading) {
  std::vector<Quantity> values = read_values(table, column, times, options);
  const std::string& column_name = table.columns()[column].name;
  const std::optional<double> bytes = bytes_in_unit_of(column_name, options);
  double written_unit = 1;
  for (Quantity& each : values) {
    if (!bytes || each.unit != ValueUnit::none || std::isnan(each.value)) continue;
    each = {each.value * *bytes, ValueUnit::bytes};
    written_unit = *bytes;
  }
  std::unordered_map<std::string, std::size_t> places;
  std::unordered_map<std::size_t, ValueUnit> units;
  std::size_t missing = 0;
  for (const std::size_t row : rows) {
    if (std::isnan(values[row].value)) {
      ++missing;
      continue;
    }
    const auto [place, is_new] =
        places.try_emplace(group_name(table, row, roles.groups), reading.series.size());
    if (is_new) {
      std::string name = place->first;
      if (name.empty() || roles.values.size() > 1) name += (name.empty() ? "" : "/") + column_name;
      reading.series.push_back({.name = std::move(name), .written_unit = written_unit});
    }
    Series& series = reading.series[place->second];
    series.points.push_back({times[row], values[row].value});
    if (values[row].value == 0 && values[row].unit == ValueUnit::none) continue;
    series.unit = units.try_emplace(place->second, values[row].unit).first->second;
    if (series.unit != values[row].unit) {
      reject_cell(table, row, column,
                  "is not in the same kind of unit as the values before it; give all a unit, or none");
    }
  }
  if (missing > 0 && roles.values.size() == 1) {
    reading.notes.push_back(
        fmt::format("left out {} with no value in '{}'", format_count(missing, "row"), column_name));
  }
}

// Many rows at one time mean coarse times, or several series that nothing has told apart.
void check_repeated_times(const Table& table, const Roles& roles, const CsvOptions& options,
                          Reading& reading) {
  for (const Series& series : reading.series) {
    std::size_t repeats = 0;
    for (std::size_t i = 1; i < series.points.size(); ++i) {
      const Point& before = series.points[i - 1];
      repeats += series.points[i].time == before.time && series.points[i].value != before.value ? 1 : 0;
    }
    if (repeats < 3 || 4 * repeats < series.points.size()) continue;
    const std::string problem = fmt::format("'{}' has several values at the same time", series.name);
    if (!options.groups && table.columns().size() > 2 + roles.groups.size()) {
      fail("{}; name the column that tells its series apart with --group, or pass --group none", problem);
    }
    reading.notes.push_back(problem + "; they are judged as one series");
    return;
  }
}

// For a tool's log, `options` become those of the table that is made of it.
Table table_in(std::string bytes, CsvOptions& options, std::vector<std::string>& notes) try {
  const std::string text = decode_table(std::exchange(bytes, {}), options.encoding);
  if (const std::string_view start = trim(text); start.starts_with("{\"") || start.starts_with("{\n") ||
                                                 start.starts_with("[{") || start.starts_with("[\n")) {
    fail("this is JSON, not CSV; to query Prometheus, pass --prometheus and --query");
  }
  const LogFormat* format =
      options.time || options.groups || options.delimiter ? nullptr : format_of_log(text);
  if (format == nullptr) return {Grid(text, options.delimiter), notes};
  const std::string shown = as_shown(text);
  ToolLog log(shown, options.values);
  format->read(log);
  Grid grid(log.table(), '\t', 0);
  options = log.options(options);
  notes.push_back(fmt::format("read it as a log of {}, judging {}; --value chooses other columns",
                              format->name, join(options.values, ", ")));
  return {std::move(grid), notes};
} catch (const EncodingError& error) {
  fail("{}; name the file's encoding with --encoding, such as windows-1252 or utf-16le", error.what());
}

}  // namespace

Reading read_csv(std::string bytes, CsvOptions options) {
  Reading reading;
  const Table table = table_in(std::move(bytes), options, reading.notes);
  const TimeColumns time = choose_time(table, options);
  const std::vector<double> times = read_times(table, time, options, reading.notes);
  const std::vector<std::size_t> rows = order_rows(table, times, reading.notes);
  const Roles roles = choose_roles(table, time, times, rows, options);
  if (!roles.groups.empty() && (!options.groups || options.values.empty())) {
    reading.notes.push_back(fmt::format("judging {} for each {}; --value and --group choose other columns",
                                        table.list(roles.values), table.list(roles.groups)));
  }
  for (const std::size_t column : roles.values)
    add_series(table, roles, column, times, rows, options, reading);
  for (const Column& column : table.columns()) {
    if (column.named && column.content == Content::empty && options.values.empty()) {
      reading.notes.push_back(fmt::format("left out '{}', which has no values", column.name));
    }
  }
  if (reading.series.empty()) fail("no row has a value in {}", table.list(roles.values));
  check_repeated_times(table, roles, options, reading);
  if (!roles.groups.empty()) std::ranges::sort(reading.series, {}, &Series::name);
  return reading;
}

}  // namespace heapsoak::series
