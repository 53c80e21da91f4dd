#include <algorithm>

#include "base/text.hpp"
#include "series/logs/formats.hpp"
#include "tabular/grid.hpp"
#include "tabular/numbers.hpp"

namespace heapsoak::series {
namespace {

constexpr std::string_view heading_of_usage = "MEM USAGE / LIMIT";

bool is_dockers_header(std::string_view line) {
  return lowercase(line).find("memusage") != std::string::npos ||
         line.find(heading_of_usage) != std::string_view::npos;
}

bool has_usage(std::string_view text) { return text.find("iB / ") != std::string_view::npos; }

bool is_line_of_docker(std::string_view line) {
  return has_usage(line) || line.find(heading_of_usage) != std::string_view::npos;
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

// A --format prints no header. The first pair of sizes is the memory, and the first word the name.
std::vector<std::string> headings_for(const std::vector<std::string>& row) {
  std::vector<std::string> headings(row.size(), "other");
  const auto name = std::ranges::find_if(row, [](const std::string& cell) {
    return !looks_like_number(before_slash(cell)) && !time_on_line(cell);
  });
  if (name != row.end()) headings[name - row.begin()] = "Name";
  if (const auto usage = std::ranges::find_if(row, has_usage); usage != row.end())
    headings[usage - row.begin()] = "MemUsage";
  return headings;
}

// Its output in a loop with `date`, or with the time in a column.
void read_docker_stats(ToolLog& log) {
  std::string time;
  std::vector<std::string> headings;
  std::optional<char> delimiter;
  while (const auto line = log.lines.next()) {
    if (const auto moment = time_on_line(*line)) {
      time = *moment;
    } else if (is_dockers_header(*line) || (headings.empty() && has_usage(*line))) {
      const std::size_t found = line->find_first_of(",;\t|");
      delimiter = found != std::string_view::npos ? std::optional((*line)[found]) : std::nullopt;
      headings = cells_of_docker(*line, delimiter);
      for (std::string& heading : headings) {
        if (is_dockers_header(heading)) heading = "MemUsage";
        if (lowercase(heading) == "name") heading = "Name";
      }
      if (has_usage(*line)) headings = headings_for(headings);
    }
    if (line->find(" / ") != std::string_view::npos && !is_dockers_header(*line)) {
      const std::vector<std::string> row = cells_of_docker(*line, delimiter);
      Cells cells;
      for (std::size_t column = 0; row.size() == headings.size() && column < row.size(); ++column)
        cells.emplace_back(headings[column], before_slash(row[column]));
      if (cells.empty()) continue;
      const std::string_view id = cell_named(cells, "ID Container CONTAINER");
      const std::string_view name = cell_named(cells, "Name");
      std::optional<std::string> own_time;
      for (const auto& [heading, cell] : cells) {
        if (!own_time && heading != "Name") own_time = time_on_line(cell);
      }
      log.add(own_time.value_or(time), name.empty() ? id : name, id, cells, "MemUsage");
    }
  }
}

}  // namespace

const LogFormat docker_stats_log{"docker stats", is_line_of_docker, read_docker_stats};

}  // namespace heapsoak::series
