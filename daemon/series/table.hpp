#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "series/left_out.hpp"
#include "tabular/grid.hpp"
#include "tabular/words.hpp"

namespace heapsoak::series {

inline constexpr std::string_view memory_words = "rss resident vmrss pss uss memory mem heap";

enum class Content { empty, numbers, times, text };

struct Column {
  std::string name;  // "column 3" if the file gives none
  bool named = false;
  Content content = Content::empty;  // what most of its cells hold
};

// The data in a grid: without titles, comments, repeated headers or a half-written last line.
class Table {
 public:
  Table(Grid grid, std::vector<std::string>& notes);

  char delimiter() const { return grid_.delimiter(); }
  const std::vector<Column>& columns() const { return columns_; }
  std::size_t size() const { return rows_.size(); }
  std::size_t line(std::size_t row) const { return grid_.line(rows_[row]); }
  std::string_view cell(std::size_t row, std::size_t column) const { return grid_.cell(rows_[row], column); }
  // For messages.
  std::string text(std::size_t row) const;
  // Those that hold data, as another table would.
  const LeftOut& rows_above_header() const { return rows_above_header_; }

  // By name in any case, or by number from 1. The Error for an unknown one names `flag`.
  std::size_t find_column(const std::string& name, std::string_view flag) const;
  // As "a, b, c", for messages.
  std::string list(const std::vector<std::size_t>& columns) const;

 private:
  void name_columns(std::size_t first_data_row);
  void collect_rows(std::size_t first_data_row, std::vector<std::string>& notes);
  bool repeats_header(std::size_t row) const;
  void classify_columns();

  Grid grid_;
  std::vector<Column> columns_;
  std::vector<std::size_t> rows_;
  std::optional<std::size_t> header_;
  LeftOut rows_above_header_;
};

}  // namespace heapsoak::series
