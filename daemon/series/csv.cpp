#include "series/csv.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "series/checks.hpp"
#include "series/logs/formats.hpp"
#include "series/logs/unknown.hpp"
#include "series/roles.hpp"
#include "series/spare.hpp"
#include "tabular/table_file.hpp"

namespace heapsoak::series {
namespace {

// The rows that have a time, oldest first. Rows with equal times keep the order in which they happened.
std::vector<std::size_t> order_rows(const Table& table, const std::vector<double>& times, LeftOut& left_out,
                                    std::vector<std::string>& notes) {
  std::vector<std::size_t> rows;
  LeftOut timeless;
  for (std::size_t row = 0; row < times.size(); ++row) {
    if (!std::isnan(times[row])) {
      rows.push_back(row);
      continue;
    }
    timeless.add(table.line(row), table.text(row));
    left_out.add(table.line(row), table.text(row));
  }
  if (rows.empty()) fail("no row has a time; --time chooses the column, and {}", advice_on_language);
  left_out.refuse_if_most(
      rows.size(), fmt::format("they have no time. --time chooses its column, and {}", advice_on_language));
  if (timeless.count() > 0) notes.push_back("left out " + timeless.describe("with no time"));
  if (times[rows.front()] > times[rows.back()]) std::ranges::reverse(rows);
  const auto time_of = [&](std::size_t row) { return times[row]; };
  if (!std::ranges::is_sorted(rows, {}, time_of)) std::ranges::stable_sort(rows, {}, time_of);
  return rows;
}

// A column, or what several add up to.
struct Figure {
  std::string name;
  std::size_t column = 0;
  std::vector<Quantity> values;
  bool is_alone = false;
};

// In a long table, the labels may say what the value is.
Sense sense_of_series(const Table& table, const Roles& roles, const Figure& figure, std::size_t row) {
  Sense sense = sense_of(figure.name);
  for (const std::size_t column : roles.groups) {
    if (sense != Sense::in_use || has_word(table.columns()[column].name, "process pod container host"))
      continue;
    sense = sense_of(table.cell(row, column));
    if (sense == Sense::spare && has_word(figure.name, "rss resident used usage")) sense = Sense::in_use;
  }
  return sense;
}

// Sorts a figure's values into series.
void add_series(const Table& table, const Roles& roles, const Figure& figure,
                const std::vector<double>& times, const std::vector<std::size_t>& rows,
                const CsvOptions& options, Reading& reading) {
  const double written_unit = bytes_in_unit_of(table.columns()[figure.column].name, options).value_or(1);
  std::unordered_map<std::string, std::size_t> places;
  std::unordered_map<std::size_t, ValueUnit> units;
  std::size_t missing = 0;
  for (const std::size_t row : rows) {
    const Quantity& value = figure.values[row];
    if (std::isnan(value.value)) {
      ++missing;
      continue;
    }
    const auto [place, is_new] =
        places.try_emplace(group_name(table, row, roles.groups), reading.series.size());
    if (is_new) {
      std::string name = place->first;
      if (name.empty() || !figure.is_alone) name += (name.empty() ? "" : "/") + figure.name;
      reading.series.push_back({.name = std::move(name),
                                .written_unit = written_unit,
                                .sense = sense_of_series(table, roles, figure, row)});
    }
    Series& series = reading.series[place->second];
    series.points.push_back({times[row], value.value});
    if (value.value == 0 && value.unit == ValueUnit::none) continue;
    series.unit = units.try_emplace(place->second, value.unit).first->second;
    if (series.unit != value.unit) {
      reject_cell(table, row, figure.column,
                  "is not in the same kind of unit as the values before it; give all a unit, or none");
    }
  }
  if (missing > 0 && figure.is_alone) {
    reading.notes.push_back(
        fmt::format("left out {} with no value in '{}'", format_count(missing, "row"), figure.name));
  }
}

// The first series of the reading.
void add_memory_in_use(const Table& table, const Roles& roles, const std::vector<double>& times,
                       const std::vector<std::size_t>& rows, const CsvOptions& options, Reading& reading) {
  const MachineColumns& machine = *roles.machine;
  Figure figure{"memory in use", machine.replaced.front(), read_memory_in_use(table, machine, times, options),
                roles.values.empty()};
  for (Quantity& each : figure.values) each.value *= machine.has_total ? 1 : -1;
  add_series(table, roles, figure, times, rows, options, reading);
  for (Series& series : reading.series) {
    series.sense = Sense::in_use;
    if (!machine.has_total) series = used_up(std::move(series));
  }
  reading.notes.push_back(fmt::format("took memory in use as {}{}", formula_of(table, machine),
                                      machine.has_total ? "" : "; with no total, it counts from its lowest"));
}

Reading read_table(Grid grid, const CsvOptions& options, Source source) {
  Reading reading;
  const Table table(std::move(grid), reading.notes);
  const TimeColumns time = choose_time(table, options);
  const std::vector<double> times = read_times(table, time, options, reading.notes);
  if (source == Source::log) check_order_of_log(table, times);
  LeftOut left_out = table.rows_above_header();
  const std::vector<std::size_t> rows = order_rows(table, times, left_out, reading.notes);
  const Roles roles = choose_roles(table, time, times, rows, options);
  if (options.values.empty()) check_filled(table, roles, rows, left_out);
  if (source == Source::table && !roles.groups.empty() && (!options.groups || options.values.empty())) {
    reading.notes.push_back(fmt::format("judging {} for each {}; --value and --group choose other columns",
                                        roles.values.empty() ? "memory in use" : table.list(roles.values),
                                        table.list(roles.groups)));
  }
  if (roles.machine) add_memory_in_use(table, roles, times, rows, options, reading);
  for (const std::size_t column : roles.values) {
    const Figure figure{table.columns()[column].name, column, read_values(table, column, times, options),
                        roles.values.size() == 1 && !roles.machine};
    add_series(table, roles, figure, times, rows, options, reading);
  }
  for (const Column& column : table.columns()) {
    if (source == Source::table && column.named && column.content == Content::empty && options.values.empty())
      reading.notes.push_back(fmt::format("left out '{}', which has no values", column.name));
  }
  if (reading.series.empty())
    fail("no row has a value in {}", table.list(roles.machine ? roles.machine->replaced : roles.values));
  check_repeated_times(table, roles, options, source, reading);
  if (!roles.groups.empty()) std::ranges::sort(reading.series, {}, &Series::name);
  return reading;
}

Grid grid_of_table(std::string_view text, const CsvOptions& options) {
  if (const std::string_view start = trim(text); start.starts_with("{\"") || start.starts_with("{\n") ||
                                                 start.starts_with("[{") || start.starts_with("[\n")) {
    fail("this is JSON, not CSV; to query Prometheus, pass --prometheus and --query");
  }
  if (!options.time) refuse_unknown_log(text);
  Grid grid(text, options.delimiter);
  // Columns that the user has counted stay as they are.
  if (grid.delimiter() != ' ' || options.time) return grid;
  return {with_dates_quoted(text), ' '};
}

}  // namespace

Reading read_csv(std::string bytes, const CsvOptions& options) try {
  std::string text = decode_table(std::exchange(bytes, {}), options.encoding);
  Reading reading;
  std::vector<LogTable> logs;
  if (!options.time && !options.groups && !options.delimiter)
    logs = tables_of_logs(text, options, reading.notes);
  if (logs.empty()) {
    Grid grid = grid_of_table(std::exchange(text, {}), options);
    return read_table(std::move(grid), options, Source::table);
  }
  for (LogTable& log : logs) {
    Reading part = read_table(std::move(log.grid), log.options, Source::log);
    std::ranges::move(part.series, std::back_inserter(reading.series));
    std::ranges::move(part.notes, std::back_inserter(reading.notes));
  }
  return reading;
} catch (const EncodingError& error) {
  fail("{}; name the file's encoding with --encoding, such as windows-1252 or utf-16le", error.what());
}

}  // namespace heapsoak::series
