#pragma once

#include <optional>
#include <vector>

#include "series/cells.hpp"

// A machine's memory comes in parts that mean nothing alone: what is free falls as the page cache fills, and
// what is in use stays level as it is swapped out.
namespace heapsoak::series {

// The columns that make up the memory in use.
struct MachineColumns {
  std::vector<std::size_t> added;
  std::vector<std::size_t> subtracted;
  std::vector<std::size_t> replaced;  // these, and others that the page cache moves
  bool has_total = false;             // without one, only changes are known
};

// By their names, among the columns of `numbers`.
std::optional<MachineColumns> find_machine_columns(const Table& table,
                                                   const std::vector<std::size_t>& numbers,
                                                   const CsvOptions& options);

// As read_values gives a column.
std::vector<Quantity> read_memory_in_use(const Table& table, const MachineColumns& columns,
                                         const std::vector<double>& times, const CsvOptions& options);

// As "total - available + swpd".
std::string formula_of(const Table& table, const MachineColumns& columns);

}  // namespace heapsoak::series
