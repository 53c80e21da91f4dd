#pragma once

#include "series/roles.hpp"

// Each throws an Error if what was read of a table would mislead.
namespace heapsoak::series {

enum class Source { table, log };

// Many rows at one time mean coarse times, or several series that nothing has told apart.
void check_repeated_times(const Table& table, const Roles& roles, const CsvOptions& options, Source source,
                          Reading& reading);

// A log is written in order. Times of day that keep going back belong to looks that are half a day or more
// apart.
void check_order_of_log(const Table& table, const std::vector<double>& times);

// Unless the user has chosen the columns, they must be those that most rows fill.
void check_filled(const Table& table, const Roles& roles, const std::vector<std::size_t>& rows,
                  LeftOut left_out);

}  // namespace heapsoak::series
