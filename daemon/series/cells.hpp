#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "series/csv.hpp"
#include "series/table.hpp"
#include "tabular/numbers.hpp"

// Whole columns are read at once, since only its neighbours tell what 1,234 or 01/02/2024 means.
namespace heapsoak::series {

struct TimeColumns {
  std::size_t main = 0;
  std::optional<std::size_t> clock;  // if `main` has only the date
};

// Seconds for each row, or NaN for a row with no time, such as a total.
std::vector<double> read_times(const Table& table, const TimeColumns& columns, const CsvOptions& options,
                               std::vector<std::string>& notes);

// The bytes that a bare number stands for, if the column's name ends in a unit, as "rss_kb" and "Real (MB)"
// do. The tools that write such names mean binary units.
std::optional<double> bytes_in_unit_of(const std::string& column, const CsvOptions& options);

// A quantity for each row; its value is NaN where the cell is missing or `times` has NaN.
std::vector<Quantity> read_values(const Table& table, std::size_t column, const std::vector<double>& times,
                                  const CsvOptions& options);

char find_decimal_mark(const Table& table, std::size_t column, const CsvOptions& options);

// Throws an Error that gives the line, the column and the cell, followed by `problem`.
[[noreturn]] void reject_cell(const Table& table, std::size_t row, std::size_t column,
                              std::string_view problem);

}  // namespace heapsoak::series
