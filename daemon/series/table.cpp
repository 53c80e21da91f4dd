#include "series/table.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "series/dates.hpp"
#include "series/logs/lines.hpp"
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

// Figures in a form that is not known, such as "512 Mo" or "rss=512", must be refused, and not passed over as
// labels.
bool holds_figures(std::string_view name, const std::vector<std::string_view>& cells) {
  const auto begins_with_digit = [](std::string_view cell) { return has_digit(cell.substr(0, 1)); };
  if (has_word(name, "time date id name type status version")) return false;
  if (has_word(name, memory_words)) return std::ranges::any_of(cells, begins_with_digit);
  std::set<std::string_view> figures;
  std::size_t labelled = 0;
  for (std::string_view cell : cells) {
    if (const std::size_t sign = cell.find_first_of("=:"); sign != std::string_view::npos) {
      const std::string_view label = cell.substr(0, sign);
      cell = trim(cell.substr(sign + 1));
      if (looks_like_number(cell) && has_word(label, memory_words) && 2 * ++labelled > cells.size())
        return true;
      continue;
    }
    const std::size_t unit = cell.find_first_not_of("0123456789., ");
    if (begins_with_digit(cell) && unit != std::string_view::npos && cell.size() - unit <= 6 &&
        !has_digit(cell.substr(unit)))
      figures.insert(cell);
  }
  return figures.size() >= 8 && 4 * figures.size() > cells.size();
}

std::string_view first_heading(const Grid& grid, std::size_t row) {
  const std::string_view given = grid.cell(row, 0);
  return given.starts_with('#') ? trim(given.substr(1)) : given;
}

// Between blanks, a unit in brackets is a cell of its own, and so is the mark of a comment.
std::vector<std::string> headings_in(const Grid& grid, std::size_t row, std::size_t data_width) {
  std::vector<std::string> headings;
  const bool may_join = grid.delimiter() == ' ' && grid.width(row) > data_width;
  for (std::size_t column = 0; column < grid.width(row); ++column) {
    const std::string_view cell = column == 0 ? first_heading(grid, row) : grid.cell(row, column);
    if (may_join && !headings.empty() && cell.find_first_of("([") == 0) {
      headings.back().append(" ").append(cell);
    } else if (!may_join || !cell.empty()) {
      headings.emplace_back(cell);
    }
  }
  return headings;
}

std::string text_of_row(const Grid& grid, std::size_t row) {
  std::string text(grid.cell(row, 0));
  for (std::size_t column = 1; column < grid.width(row) && text.size() < 100; ++column)
    (text += grid.delimiter()) += grid.cell(row, column);
  return text;
}

}  // namespace

Table::Table(Grid grid, std::vector<std::string>& notes) : grid_(std::move(grid)) {
  const std::size_t first_data_row = with_damaged_rows(grid_, find_first_data_row(grid_));
  name_columns(first_data_row);
  collect_rows(first_data_row, notes);
  classify_columns();
  for (std::size_t row = 0; row < header_.value_or(first_data_row); ++row) {
    const bool has_data = is_datum(grid_.cell(row, 0)) || is_datum(grid_.cell(row, 1));
    if (has_data && !is_comment(grid_, row)) rows_above_header_.add(grid_.line(row), text_of_row(grid_, row));
  }
  // Blanks mark no empty cell, so a heading too many may stand anywhere, and shift the names after it.
  const auto fills_header = [&](std::size_t row) { return grid_.width(row) >= columns_.size(); };
  if (delimiter() == ' ' && header_ && std::ranges::none_of(rows_, fills_header) &&
      !has_word(columns_.back().name, "note notes comment remark event")) {
    fail("the header on line {} has more words than any row has cells; write each name as one word",
         grid_.line(*header_));
  }
}

std::string Table::text(std::size_t row) const { return text_of_row(grid_, rows_[row]); }

void Table::name_columns(std::size_t first_data_row) {
  const std::size_t data_width = filled_width(grid_, first_data_row);
  const auto could_be_header = [&](std::size_t row) {
    if (is_comment(grid_, row)) {
      const std::vector<std::string> headings = headings_in(grid_, row, data_width);
      return filled_width(grid_, row) == data_width ||
             (headings.size() == data_width &&
              has_word(headings[0], "time timestamp t ts date elapsed seconds"));
    }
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
  const std::vector<std::string> headings = header_ ? headings_in(grid_, *header_, data_width)
                                                    : std::vector<std::string>(grid_.width(first_data_row));
  columns_.resize(headings.size());
  std::map<std::string, int> uses;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const std::string& given = headings[i];
    Column& column = columns_[i];
    column.named = !given.empty();
    column.name = column.named ? given : fmt::format("column {}", i + 1);
    if (units && !is_missing(grid_.cell(*units, i)))
      column.name += fmt::format(" ({})", grid_.cell(*units, i));
    if (const int use = ++uses[column.name]; use > 1) column.name += fmt::format(" ({})", use);
  }
}

// Joined files repeat it. Under another one, a column would go on with the values of another.
bool Table::repeats_header(std::size_t row) const {
  if (!header_ || grid_.width(row) < 2) return false;
  const auto heading = [&](std::size_t column) {
    return column == 0 ? first_heading(grid_, *header_) : grid_.cell(*header_, column);
  };
  const std::size_t width = std::max(filled_width(grid_, row), filled_width(grid_, *header_));
  bool is_same = grid_.cell(row, 0).ends_with(heading(0));
  for (std::size_t column = 1; column < width && is_same; ++column)
    is_same = grid_.cell(row, column) == heading(column);
  if (is_same) return !is_datum(grid_.cell(row, 0));
  bool has_heading = false;
  for (std::size_t column = 0; column < width && !has_heading; ++column)
    has_heading = !heading(column).empty() && grid_.cell(row, 0) == heading(column);
  for (std::size_t column = 0; column < width && has_heading; ++column) {
    if (is_datum(grid_.cell(row, column))) return false;
  }
  if (has_heading && filled_width(grid_, row) > 1 && row + 1 < grid_.size()) {
    fail("line {} is a header with other columns than that on line {}; judge each part as a file of its own",
         grid_.line(row), grid_.line(*header_));
  }
  return false;
}

void Table::collect_rows(std::size_t first_data_row, std::vector<std::string>& notes) {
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
  if (rows_.empty()) fail("found no row of data that is whole; the last line is cut short, or is a header");
}

void Table::classify_columns() {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    std::array<std::size_t, 4> counts{};
    std::vector<std::string_view> seen;
    for (std::size_t row = 0; row < size() && seen.size() < rows_to_inspect; ++row) {
      const Content content = content_of(cell(row, column));
      if (content == Content::empty) continue;
      ++counts.at(static_cast<std::size_t>(content));
      seen.push_back(cell(row, column));
    }
    Column& about = columns_[column];
    about.content = static_cast<Content>(std::ranges::max_element(counts) - counts.begin());
    if (about.content == Content::text && holds_figures(about.name, seen)) about.content = Content::numbers;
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
