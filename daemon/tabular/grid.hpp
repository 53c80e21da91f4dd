#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heapsoak {

// Delimited text cut into trimmed, unquoted cells. Empty rows are left out.
class Grid {
 public:
  // Each costs memory, and takes only one byte of the text.
  static constexpr std::size_t most_empty_cells = 10'000'000;

  // Without a delimiter, it takes the one in a "sep=" line, or else the one that cuts rows most evenly.
  Grid(std::string_view text, std::optional<char> delimiter, std::uint32_t first_line = 1);

  char delimiter() const { return delimiter_; }
  std::size_t size() const { return rows_.size(); }
  std::size_t line(std::size_t row) const { return rows_[row].line; }
  std::size_t width(std::size_t row) const { return rows_[row].width; }
  // Empty beyond the row's end.
  std::string_view cell(std::size_t row, std::size_t column) const;
  bool is_decoded(std::size_t row) const;
  // True if the text stops in the middle of its last line, as a file that is being written may.
  bool ends_abruptly() const { return ends_abruptly_; }

 private:
  struct Cell {
    std::uint32_t start = 0;
    std::uint32_t size = 0;
  };
  struct Row {
    std::uint32_t line = 0;
    std::uint32_t first_cell = 0;
    std::uint32_t width = 0;
  };

  Grid() = default;
  static char guess_delimiter(std::string_view text);
  // False if a quote is never closed.
  bool cut(std::string_view text);
  void add_cell(std::string_view content);
  void end_row();

  std::string text_;  // of all cells
  char delimiter_ = ',';
  bool ends_abruptly_ = false;
  std::uint32_t line_ = 1;
  Row open_row_{.line = 1};
  std::size_t empty_cells_ = 0;
  std::vector<Cell> cells_;
  std::vector<Row> rows_;
};

}  // namespace heapsoak
