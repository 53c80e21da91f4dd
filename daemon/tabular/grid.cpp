#include "tabular/grid.hpp"

#include <csv.h>
#include <algorithm>

#include <map>
#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "tabular/decode.hpp"

namespace heapsoak {
namespace {

// Spreadsheets and web pages pad cells with no-break spaces too, and joined files leave byte-order marks.
std::string_view trim_cell(std::string_view cell) {
  cell = trim(cell);
  for (const std::string_view padding : {"\uFEFF", "\u00A0"}) {
    while (cell.starts_with(padding)) cell = trim(cell.substr(padding.size()));
    while (cell.ends_with(padding)) cell = trim(cell.substr(0, cell.size() - padding.size()));
  }
  return cell;
}

}  // namespace

Grid::Grid(std::string_view text, std::optional<char> delimiter, std::uint32_t first_line)
    : line_(first_line), open_row_{.line = first_line} {
  ends_abruptly_ = !text.empty() && !text.ends_with('\n') && !text.ends_with('\r');
  const std::size_t quoted = text.starts_with('"') ? 1 : 0;
  if (text.size() > quoted + 4 && lowercase(text.substr(quoted, 4)) == "sep=") {
    delimiter = delimiter.value_or(text[quoted + 4]);
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
  }
  delimiter_ = delimiter ? *delimiter : guess_delimiter(text);
  if (!cut(text)) fail("line {}: a quote is never closed", open_row_.line);
}

bool Grid::is_decoded(std::size_t row) const {
  for (std::size_t column = 0; column < width(row); ++column) {
    if (cell(row, column).find(undecodable) != std::string_view::npos) return false;
  }
  return true;
}

std::string_view Grid::cell(std::size_t row, std::size_t column) const {
  if (column >= rows_[row].width) return {};
  const Cell& found = cells_[rows_[row].first_cell + column];
  return {text_.data() + found.start, found.size};
}

// Commas and spaces also occur inside numbers and dates, so they must do clearly better to win.
char Grid::guess_delimiter(std::string_view text) {
  char best = ',';
  double best_score = 0;
  for (const char candidate : {'\t', ';', '|', ',', ' '}) {
    Grid trial;
    trial.delimiter_ = candidate;
    trial.cut(text.substr(0, 1 << 18));
    std::map<std::uint32_t, double> rows_by_width;
    for (const Row& row : trial.rows_) rows_by_width[row.width] += row.width > 1 ? 1 : 0;
    for (const auto& [width, score] : rows_by_width) {
      if (candidate != best && score <= best_score * (candidate == ' ' ? 4 : 1.5)) continue;
      best = candidate;
      best_score = std::max(best_score, score);
    }
  }
  return best;
}

void Grid::add_cell(std::string_view content) {
  content = trim_cell(content);
  // Columns are lined up with any number of spaces.
  if (content.empty() && delimiter_ == ' ') return;
  if (content.empty()) ++empty_cells_;
  cells_.push_back({static_cast<std::uint32_t>(text_.size()), static_cast<std::uint32_t>(content.size())});
  text_ += content;
  ++open_row_.width;
}

void Grid::end_row() {
  if (open_row_.width > 0 && cells_[open_row_.first_cell].start < text_.size()) {
    rows_.push_back(open_row_);
  } else {
    cells_.resize(open_row_.first_cell);
  }
  open_row_ = {line_ + 1, static_cast<std::uint32_t>(cells_.size())};
}

bool Grid::cut(std::string_view text) {
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
  csv_set_delim(&parser, delimiter_);
  csv_set_blk_size(&parser, 1 << 16);
  const auto on_cell = [](void* bytes, std::size_t size, void* grid) {
    static_cast<Grid*>(grid)->add_cell({static_cast<const char*>(bytes), size});
  };
  const auto on_row = [](int, void* grid) { static_cast<Grid*>(grid)->end_row(); };
  // Line by line, since the library does not count them.
  for (; !text.empty(); ++line_) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size() - 1);
    const std::size_t size = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
    if (csv_parse(&parser, text.data(), size, on_cell, on_row, this) < size) throw std::bad_alloc();
    text.remove_prefix(size);
    if (empty_cells_ > most_empty_cells)
      fail("line {}: the table has more than the limit of {} empty cells", line_,
           format_count(most_empty_cells));
  }
  csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  return csv_fini(&parser, on_cell, on_row, this) == 0;
}

}  // namespace heapsoak
