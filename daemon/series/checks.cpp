#include "series/checks.hpp"

#include <cmath>

#include "base/error.hpp"

namespace heapsoak::series {
namespace {

// Whether each value is far nearer to that of the time before than to its neighbour at its own time.
bool has_values_in_turns(const std::vector<Point>& points) {
  std::size_t times = 1;
  for (std::size_t i = 1; i < points.size(); ++i) times += points[i].time != points[i - 1].time ? 1 : 0;
  const std::size_t turn = (points.size() + times / 2) / times;
  double to_neighbours = 0;
  double to_last_turn = 0;
  for (std::size_t i = turn; i < points.size(); ++i) {
    to_neighbours += std::abs(points[i].value - points[i - 1].value);
    to_last_turn += std::abs(points[i].value - points[i - turn].value);
  }
  return to_neighbours > 2 * to_last_turn;
}

}  // namespace

void check_repeated_times(const Table& table, const Roles& roles, const CsvOptions& options, Source source,
                          Reading& reading) {
  std::optional<std::string> note;
  for (const Series& series : reading.series) {
    std::size_t repeats = 0;
    for (std::size_t i = 1; i < series.points.size(); ++i) {
      const Point& before = series.points[i - 1];
      repeats += series.points[i].time == before.time && series.points[i].value != before.value ? 1 : 0;
    }
    if (repeats < 3 || 4 * repeats < series.points.size()) continue;
    const std::string problem = fmt::format("'{}' has several values at the same time", series.name);
    const bool is_mixed = has_values_in_turns(series.points);
    if (source == Source::log && is_mixed) fail("{}; log the id or the name that tells them apart", problem);
    if (!options.groups && (is_mixed || table.columns().size() > 2 + roles.groups.size())) {
      fail("{}; name the column that tells its series apart with --group, or pass --group none", problem);
    }
    note = note.value_or(problem + "; they are judged as one series");
  }
  if (note) reading.notes.push_back(*note);
}

void check_order_of_log(const Table& table, const std::vector<double>& times) {
  const std::optional<Moment> first = scan_moment(table.cell(0, 0));
  if (!first || first->has_date) return;
  LeftOut back;
  std::size_t forward = 0;
  for (std::size_t row = 1; row < times.size(); ++row) {
    if (times[row] < times[row - 1]) back.add(table.line(row), table.cell(row, 0));
    forward += times[row] > times[row - 1] ? 1 : 0;
  }
  if (back.count() >= 3 && 10 * back.count() > forward)
    fail("it has {}; print `date` before each look", back.describe("whose time of day goes back"));
}

void check_filled(const Table& table, const Roles& roles, const std::vector<std::size_t>& rows,
                  LeftOut left_out) {
  std::size_t kept = 0;
  for (const std::size_t row : rows) {
    if (has_value(table, roles, row)) {
      ++kept;
    } else {
      left_out.add(table.line(row), table.text(row));
    }
  }
  left_out.refuse_if_most(kept, "they have no value. To judge the others, name their column with --value");
}

}  // namespace heapsoak::series
