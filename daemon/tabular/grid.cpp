#include "tabular/grid.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace heapsoak {
namespace {

bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }

// Spreadsheets and web pages pad cells with no-break spaces too.
std::string_view trim_cell(std::string_view cell) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  cell = trim(cell);
  while (cell.starts_with(no_break_space)) cell = trim(cell.substr(2));
  while (cell.ends_with(no_break_space)) cell = trim(cell.substr(0, cell.size() - 2));
  return cell;
}

}  // namespace

Grid::Grid(std::string text, std::optional<char> delimiter) : text_(std::move(text)) {
  ends_abruptly_ = !text_.empty() && !is_line_end(text_.back());
  std::size_t start = 0;
  const std::size_t quoted = text_.starts_with('"') ? 1 : 0;
  if (text_.size() > quoted + 4 && lowercase(text_.substr(quoted, 4)) == "sep=") {
    delimiter = delimiter.value_or(text_[quoted + 4]);
    start = std::min(text_.find_first_of("\r\n"), text_.size());
  }
  delimiter_ = delimiter ? *delimiter : guess_delimiter(text_);
  cut(start, 1);
  if (unclosed_quote_line_ != 0) fail("line {}: a quote is never closed", unclosed_quote_line_);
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
    trial.text_ = text.substr(0, 1 << 18);
    trial.delimiter_ = candidate;
    trial.cut(0, 1);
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

bool Grid::is_blank(std::size_t at) const {
  return at < text_.size() && (text_[at] == ' ' || (text_[at] == '\t' && delimiter_ != '\t'));
}

// Leaves `at` on the delimiter or line end after the cell. Quoted text is unescaped where it lies.
Grid::Cell Grid::take_cell(std::size_t& at, std::uint32_t& line) {
  while (is_blank(at)) ++at;
  const std::size_t start = at;
  std::size_t end = at;
  if (text_[at] == '"') {
    const std::uint32_t opened = line;
    for (++at; at < text_.size() && (text_[at] != '"' || text_[at + 1] == '"'); ++at) {
      if (text_[at] == '"') ++at;
      if (text_[at] == '\n') ++line;
      text_[end++] = text_[at];
    }
    if (at == text_.size()) unclosed_quote_line_ = opened;
    at = std::min(at + 1, text_.size());
  }
  while (at < text_.size() && text_[at] != delimiter_ && !is_line_end(text_[at])) text_[end++] = text_[at++];
  const std::string_view content = trim_cell({text_.data() + start, end - start});
  if (content.empty()) return {};
  return {static_cast<std::uint32_t>(content.data() - text_.data()),
          static_cast<std::uint32_t>(content.size())};
}

void Grid::cut(std::size_t at, std::uint32_t line) {
  while (at < text_.size()) {
    Row row{line, static_cast<std::uint32_t>(cells_.size())};
    bool filled = false;
    while (true) {
      cells_.push_back(take_cell(at, line));
      filled |= cells_.back().size > 0;
      if (cells_.back().size == 0 && ++empty_cells_ > most_empty_cells)
        fail("line {}: the table has more than the limit of {} empty cells", line,
             format_count(most_empty_cells));
      ++row.width;
      if (at == text_.size() || is_line_end(text_[at])) break;
      ++at;
    }
    if (filled) {
      rows_.push_back(row);
    } else {
      cells_.resize(row.first_cell);
    }
    at += text_.compare(at, 2, "\r\n") == 0 ? 2 : 1;
    ++line;
  }
}

}  // namespace heapsoak
