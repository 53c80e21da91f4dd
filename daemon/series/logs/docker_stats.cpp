#include <algorithm>

#include "base/text.hpp"
#include "series/logs/formats.hpp"
#include "tabular/grid.hpp"

namespace heapsoak::series {
namespace {

constexpr std::string_view heading_of_usage = "MEM USAGE / LIMIT";

bool is_dockers_header(std::string_view line) {
  return line.find("MemUsage") != std::string_view::npos ||
         line.find(heading_of_usage) != std::string_view::npos;
}

// "300MiB / 15GiB" as "300MiB".
std::string_view before_slash(std::string_view cell) { return trim(cell.substr(0, cell.find(" / "))); }

// Docker's own table has two blanks or more between its columns.
std::vector<std::string> cells_of_docker(std::string_view line, std::optional<char> delimiter) {
  std::vector<std::string> cells;
  // A half-written line may end inside its quotes.
  if (std::ranges::count(line, '"') % 2 != 0) return cells;
  if (delimiter) {
    const Grid grid(line, delimiter);
    for (std::size_t column = 0; grid.size() > 0 && column < grid.width(0); ++column)
      cells.emplace_back(grid.cell(0, column));
    return cells;
  }
  for (; !line.empty(); line = trim(line.substr(cells.back().size())))
    cells.emplace_back(line.substr(0, line.find("  ")));
  return cells;
}

// Its table in a loop with `date`, or a --format with a header, whose first column is the time.
void read_docker_stats(ToolLog& log) {
  std::string time;
  std::vector<std::string> headings;
  std::optional<char> delimiter;
  while (const auto line = log.lines.next()) {
    if (const auto moment = time_on_line(*line)) {
      time = *moment;
    } else if (is_dockers_header(*line)) {
      const std::size_t found = line->find_first_of(",;\t|");
      delimiter = found != std::string_view::npos ? std::optional((*line)[found]) : std::nullopt;
      headings = cells_of_docker(*line, delimiter);
      std::ranges::replace(headings, std::string(heading_of_usage), std::string("MemUsage"));
    } else {
      const std::vector<std::string> row = cells_of_docker(*line, delimiter);
      Cells cells;
      for (std::size_t column = 0; row.size() == headings.size() && column < row.size(); ++column)
        cells.emplace_back(headings[column], before_slash(row[column]));
      if (cells.empty()) continue;
      const std::string_view id = cell_named(cells, "ID Container CONTAINER");
      const std::string_view name = cell_named(cells, "Name NAME");
      log.add(time_on_line(row.front()).value_or(time), name.empty() ? id : name, id, cells, "MemUsage");
    }
  }
}

}  // namespace

const LogFormat docker_stats_log{"docker stats", is_dockers_header, read_docker_stats};

}  // namespace heapsoak::series
