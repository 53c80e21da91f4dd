#include "series/table.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "series/dates.hpp"
#include "tabular/numbers.hpp"
#include "tabular/table_file.hpp"

namespace heapsoak::series {
namespace {

constexpr std::size_t rows_to_inspect = 300;

Content content_of(std::string_view cell) {
  if (is_missing(cell)) return Content::empty;
  if (looks_like_number(cell)) return Content::numbers;
  return scan_moment(cell) ? Content::times : Content::text;
}

bool is_datum(std::string_view cell) {
  const Content content = content_of(cell);
  return content == Content::numbers || content == Content::times;
}

bool is_comment(const Grid& grid, std::size_t row) {
  return grid.cell(row, 0).starts_with('#') && !is_missing(grid.cell(row, 0));
}

void require_decoded(const Grid& grid, std::size_t row) {
  if (!grid.is_decoded(row))
    throw EncodingError(fmt::format("line {} has bytes that cannot be decoded", grid.line(row)));
}

// Up to the last cell that holds anything.
std::size_t filled_width(const Grid& grid, std::size_t row) {
  std::size_t width = grid.width(row);
  while (grid.cell(row, width - 1).empty()) --width;
  return width;
}

// Data begin at the first row with a number or a time in the column that most often has one, and no word
// where the rows after it have numbers.
std::size_t find_first_data_row(const Grid& grid) {
  std::map<std::size_t, std::size_t> data_by_column;
  std::size_t inspected = 0;
  for (std::size_t row = 0; row < grid.size(); row += grid.size() / rows_to_inspect + 1, ++inspected) {
    for (std::size_t column = 0; column < grid.width(row); ++column) {
      if (is_datum(grid.cell(row, column))) ++data_by_column[column];
    }
  }
  std::size_t most = 0;
  for (const auto& [column, count] : data_by_column) most = std::max(most, count);
  std::erase_if(data_by_column, [&](const auto& entry) { return 2 * entry.second <= most; });
  for (std::size_t row = 0; row < grid.size() && most > 0; ++row) {
    if (is_comment(grid, row) || !is_datum(grid.cell(row, data_by_column.begin()->first))) continue;
    // A date on a line of its own, above the header, is part of the title.
    if (filled_width(grid, row) > 1 || row + 1 == grid.size()) return row;
    if (is_datum(grid.cell(row + 1, data_by_column.begin()->first))) return row;
  }
  if (grid.size() == 0) fail("the file is empty");
  for (std::size_t row = 0; row < grid.size(); ++row) require_decoded(grid, row);
  fail("no row holds a time and a number; if cells are not separated by '{}', pass --delimiter",
       grid.delimiter());
}

// Rows above `row` that hold data beside a damaged time are data too, if a header comes before them.
std::size_t with_damaged_rows(const Grid& grid, std::size_t row) {
  const auto has_data = [&](std::size_t other) {
    for (std::size_t column = 0; column < grid.width(other); ++column) {
      if (is_datum(grid.cell(other, column))) return true;
    }
    return false;
  };
  std::size_t first = row;
  while (first > 0 && grid.width(first - 1) == grid.width(row) && has_data(first - 1)) --first;
  const bool has_header =
      first > 0 && filled_width(grid, first - 1) == grid.width(row) && !is_comment(grid, first - 1);
  return has_header ? first : row;
}

bool is_row_of_units(const Grid& grid, std::size_t row) {
  for (std::size_t column = 0; column < grid.width(row); ++column) {
    for (const std::string& word : words_of(grid.cell(row, column))) {
      if (!is_one_of(word, "s sec seconds ms min h b bytes kb mb gb ki mi gi kib mib gib utc")) return false;
    }
  }
  return true;
}

}  // namespace

Table::Table(Grid grid, std::vector<std::string>& notes) : grid_(std::move(grid)) {
  const std::size_t first_data_row = with_damaged_rows(grid_, find_first_data_row(grid_));
  name_columns(first_data_row);
  collect_rows(first_data_row, notes);
  classify_columns();
}

void Table::name_columns(std::size_t first_data_row) {
  const std::size_t data_width = filled_width(grid_, first_data_row);
  const auto could_be_header = [&](std::size_t row) {
    if (is_comment(grid_, row)) return filled_width(grid_, row) == data_width;
    return filled_width(grid_, row) >= std::min<std::size_t>(2, data_width);
  };
  std::optional<std::size_t> units;
  for (std::size_t row = first_data_row; row-- > 0 && !header_;) {
    if (!could_be_header(row)) continue;
    const bool beneath_names = !units && row > 0 && could_be_header(row - 1) && is_row_of_units(grid_, row);
    (beneath_names ? units : header_) = row;
  }
  if (header_) require_decoded(grid_, *header_);
  if (units) require_decoded(grid_, *units);
  columns_.resize(grid_.width(header_.value_or(first_data_row)));
  std::map<std::string, int> uses;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    std::string_view given = header_ ? grid_.cell(*header_, i) : "";
    if (i == 0 && given.starts_with('#')) given = trim(given.substr(1));
    Column& column = columns_[i];
    column.named = !given.empty();
    column.name = column.named ? std::string(given) : fmt::format("column {}", i + 1);
    if (units && !is_missing(grid_.cell(*units, i)))
      column.name += fmt::format(" ({})", grid_.cell(*units, i));
    if (const int use = ++uses[column.name]; use > 1) column.name += fmt::format(" ({})", use);
  }
}

void Table::collect_rows(std::size_t first_data_row, std::vector<std::string>& notes) {
  const auto repeats_header = [&](std::size_t row) {
    return header_ && grid_.cell(row, 0).ends_with(grid_.cell(*header_, 0)) &&
           grid_.cell(row, 1) == grid_.cell(*header_, 1) && !is_datum(grid_.cell(row, 0));
  };
  for (std::size_t row = first_data_row; row < grid_.size(); ++row) {
    if (is_comment(grid_, row) || repeats_header(row)) continue;
    if (!grid_.is_decoded(row) && row + 1 == grid_.size() && row > first_data_row) {
      notes.push_back(
          fmt::format("left out line {}, which is cut short or needs --encoding", grid_.line(row)));
      continue;
    }
    require_decoded(grid_, row);
    if (filled_width(grid_, row) > columns_.size()) {
      fail("line {} has {} cells, but the {} has {}; quote cells that hold '{}', or pass --delimiter",
           grid_.line(row), filled_width(grid_, row), header_ ? "header" : "first row", columns_.size(),
           grid_.delimiter());
    }
    if (row + 1 == grid_.size() && grid_.ends_abruptly() && row > first_data_row &&
        grid_.width(row) < grid_.width(row - 1)) {
      notes.push_back(fmt::format("left out line {}, which is cut short", grid_.line(row)));
      continue;
    }
    rows_.push_back(row);
  }
}

void Table::classify_columns() {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    std::array<std::size_t, 4> counts{};
    std::size_t seen = 0;
    for (std::size_t row = 0; row < size() && seen < rows_to_inspect; ++row) {
      const Content content = content_of(cell(row, column));
      if (content == Content::empty) continue;
      ++counts.at(static_cast<std::size_t>(content));
      ++seen;
    }
    columns_[column].content = static_cast<Content>(std::ranges::max_element(counts) - counts.begin());
  }
}

std::size_t Table::find_column(const std::string& name, std::string_view flag) const {
  std::vector<std::string> names;
  names.reserve(columns_.size());
  for (const Column& column : columns_) names.push_back(column.name);
  if (const auto exact = std::ranges::find(names, name); exact != names.end()) return exact - names.begin();
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (lowercase(names[i]) == lowercase(name) || std::to_string(i + 1) == name) return i;
  }
  fail("{}: there is no column '{}'; {}", flag, name, suggest(name, names));
}

std::string Table::list(const std::vector<std::size_t>& columns) const {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const std::size_t column : columns) names.push_back("'" + columns_[column].name + "'");
  return join(names, ", ");
}

}  // namespace heapsoak::series
