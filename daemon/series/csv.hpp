#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "series/dates.hpp"
#include "series/series.hpp"

namespace heapsoak::series {

// Whatever is left unset is worked out from the file. Columns go by name, or by number from 1.
struct CsvOptions {
  std::optional<std::string> time;
  std::vector<std::string> values;
  std::optional<std::vector<std::string>> groups;
  std::optional<char> delimiter;
  std::optional<char> decimal_mark;
  std::optional<DateOrder> date_order;
  std::optional<double> time_unit;  // in seconds
  std::string encoding = "UTF-8";
  std::map<std::string, double> byte_units;  // of columns whose names do not tell
};

// The series in a wide or long table, or in the log of a known tool. An Error names the line, and the flag
// that settles an ambiguity.
Reading read_csv(std::string bytes, const CsvOptions& options = {});

}  // namespace heapsoak::series
