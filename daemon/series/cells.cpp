#include "series/cells.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "series/logs/lines.hpp"

namespace heapsoak::series {
namespace {

struct MarkEvidence {
  std::optional<char> mark;             // from a cell that can be read in one way only
  std::optional<std::size_t> doubtful;  // the row of one that reads differently in the two
};

MarkEvidence inspect_marks(const Table& table, std::size_t column) {
  MarkEvidence evidence;
  for (std::size_t row = 0; row < table.size() && !evidence.mark; ++row) {
    const std::string_view cell = table.cell(row, column);
    if (cell.find_first_of(".,") == std::string_view::npos) continue;
    const bool with_point = read_quantity(cell, '.').has_value();
    const bool with_comma = read_quantity(cell, ',').has_value();
    if (with_point != with_comma) evidence.mark = with_point ? '.' : ',';
    if (with_point && with_comma && !evidence.doubtful) evidence.doubtful = row;
  }
  return evidence;
}

}  // namespace

void reject_cell(const Table& table, std::size_t row, std::size_t column, std::string_view problem) {
  fail("line {}, column '{}': {} {}", table.line(row), table.columns()[column].name,
       excerpt(table.cell(row, column)), problem);
}

char find_decimal_mark(const Table& table, std::size_t column, const CsvOptions& options) {
  if (options.decimal_mark) return *options.decimal_mark;
  const MarkEvidence own = inspect_marks(table, column);
  if (own.mark || !own.doubtful) return own.mark.value_or('.');
  for (std::size_t other = 0; other < table.columns().size(); ++other) {
    if (other == column || table.columns()[other].content != Content::numbers) continue;
    if (const auto mark = inspect_marks(table, other).mark) return *mark;
  }
  // Where the comma is the decimal mark, cells are not separated by commas, but mostly by semicolons.
  const bool has_comma = table.cell(*own.doubtful, column).find(',') != std::string_view::npos;
  if (table.delimiter() == ',' || (!has_comma && table.delimiter() != ';')) return '.';
  reject_cell(table, *own.doubtful, column,
              "could have decimals or thousands; pass --decimal point or --decimal comma");
}

std::optional<double> bytes_in_unit_of(const std::string& column, const CsvOptions& options) {
  if (options.byte_units.contains(column)) return options.byte_units.at(column);
  std::string name = lowercase(column.substr(0, column.find_last_not_of(")]") + 1));
  if (name.find('/') != std::string::npos || has_word(column, "per")) return std::nullopt;
  for (const auto& [unit, bytes] : std::initializer_list<std::pair<std::string_view, double>>{{"bytes", 1},
                                                                                              {"b", 1},
                                                                                              {"kb", kib},
                                                                                              {"kib", kib},
                                                                                              {"mb", mib},
                                                                                              {"mib", mib},
                                                                                              {"gb", gib},
                                                                                              {"gib", gib}}) {
    if (!name.ends_with(unit)) continue;
    const std::size_t start = name.size() - unit.size();
    // A lone b is a unit only in brackets. Another begins a word, by a sign or by a capital.
    const bool stands_apart =
        unit == "b" ? start > 0 && (name[start - 1] == '(' || name[start - 1] == '[')
                    : start == 0 || std::isalpha(static_cast<unsigned char>(name[start - 1])) == 0 ||
                          (column[start] != name[start] && column[start - 1] == name[start - 1]);
    if (stands_apart) return bytes;
  }
  return std::nullopt;
}

std::vector<Quantity> read_values(const Table& table, std::size_t column, const std::vector<double>& times,
                                  const CsvOptions& options) {
  const char mark = find_decimal_mark(table, column, options);
  const std::optional<double> bytes = bytes_in_unit_of(table.columns()[column].name, options);
  std::vector<Quantity> values(table.size(), {NAN});
  for (std::size_t row = 0; row < table.size(); ++row) {
    const std::string_view cell = table.cell(row, column);
    if (std::isnan(times[row]) || is_missing(cell)) continue;
    const std::optional<Quantity> quantity = read_quantity(cell, mark);
    if (!quantity) {
      reject_cell(
          table, row, column,
          looks_like_number(cell)
              ? fmt::format("does not have the decimal mark '{}' of the other numbers; see --decimal", mark)
              : "is not a number; correct or empty the cell, or choose other columns with --value");
    }
    values[row] = bytes && quantity->unit == ValueUnit::none
                      ? Quantity{quantity->value * *bytes, ValueUnit::bytes}
                      : *quantity;
  }
  return values;
}

}  // namespace heapsoak::series
