#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "series/machine.hpp"

// Which column is the time, which hold values, and which tell the series of a long table apart.
namespace heapsoak::series {

TimeColumns choose_time(const Table& table, const CsvOptions& options);

struct Roles {
  std::vector<std::size_t> values;
  std::vector<std::size_t> groups;
  std::optional<MachineColumns> machine;
};

bool has_value(const Table& table, const Roles& roles, std::size_t row);

// `rows` are those with a time, in order of time.
Roles choose_roles(const Table& table, const TimeColumns& time, const std::vector<double>& times,
                   const std::vector<std::size_t>& rows, const CsvOptions& options);

// The row's cells in the grouping columns, as a series' name.
std::string group_name(const Table& table, std::size_t row, const std::vector<std::size_t>& groups);

}  // namespace heapsoak::series
