#include "config/pattern/size_table.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "tabular/grid.hpp"
#include "tabular/numbers.hpp"
#include "tabular/table_file.hpp"
#include "tabular/words.hpp"

namespace heapsoak {
namespace {

constexpr std::array<const char*, 3> names_without_header{"size", "rate", "live"};

class SizeTable {
 public:
  explicit SizeTable(Grid grid) : grid_(std::move(grid)) {
    while (first_row_ < grid_.size() && !holds_data(first_row_)) ++first_row_;
    if (first_row_ == grid_.size()) fail("no row holds a size");
    name_columns();
    find_size_column();
    find_decimal_mark();
  }

  std::size_t column_named(const std::string& wanted) const {
    for (std::size_t column = 0; column < names_.size(); ++column) {
      if (lowercase(names_[column]) != lowercase(wanted) && std::to_string(column + 1) != wanted) continue;
      if (column == size_column_) fail("the column '{}' holds the sizes, not their weights", wanted);
      return column;
    }
    fail("there is no column '{}'; {}", wanted, suggest(wanted, names_));
  }

  // Nothing for a bare list of sizes, in which each line counts once.
  std::optional<std::size_t> default_weight_column() const {
    std::vector<std::string> candidates;
    for (std::size_t column = 0; column < names_.size(); ++column) {
      if (column == size_column_ || is_row_number(column) || !holds_numbers(column)) continue;
      if (lowercase(names_[column]) == "rate") return column;
      candidates.push_back(names_[column]);
    }
    if (candidates.size() > 1)
      fail("the weights could be in '{}'; choose with `weight`", join(candidates, "' or '"));
    return candidates.empty() ? std::nullopt : std::optional(column_named(candidates.front()));
  }

  std::map<std::uint64_t, double> weights_by_size(std::optional<std::size_t> weight_column) const {
    std::map<std::uint64_t, double> weights;
    for (std::size_t row = first_row_; row < grid_.size(); ++row) {
      if (is_comment(row) || repeats_header(row)) continue;
      if (filled_width(row) > names_.size())
        fail("line {} has {} cells, but the table has {}", grid_.line(row), filled_width(row),
             format_count(names_.size(), "column"));
      const std::uint64_t size = size_in(row);
      if (const double weight = weight_column ? number_in(row, *weight_column).value : 1; weight > 0)
        weights[size] += weight;
    }
    return weights;
  }

 private:
  // A spreadsheet's #DIV/0! is no comment.
  bool is_comment(std::size_t row) const {
    return grid_.cell(row, 0).starts_with('#') && !is_missing(grid_.cell(row, 0));
  }

  bool repeats_header(std::size_t row) const {
    return header_ && grid_.cell(row, size_column_).ends_with(names_[size_column_]);
  }

  std::size_t filled_width(std::size_t row) const {
    std::size_t width = grid_.width(row);
    while (width > 0 && grid_.cell(row, width - 1).empty()) --width;
    return width;
  }

  bool holds_numbers(std::size_t column) const {
    for (std::size_t row = first_row_; row < grid_.size(); ++row) {
      if (!is_comment(row) && looks_like_number(grid_.cell(row, column))) return true;
    }
    return false;
  }

  // Data frames are saved with their index in a first column that has no name.
  bool is_row_number(std::size_t column) const {
    return column == 0 && header_ && grid_.cell(*header_, 0).empty();
  }

  // A title may hold a number too, but then a header follows it.
  bool holds_data(std::size_t row) const {
    const auto has_number = [&](std::size_t some_row) {
      for (std::size_t column = 0; column < grid_.width(some_row); ++column) {
        if (looks_like_number(grid_.cell(some_row, column))) return true;
      }
      return false;
    };
    if (is_comment(row) || !has_number(row)) return false;
    std::size_t next = row + 1;
    while (next < grid_.size() && (is_comment(next) || filled_width(next) == 0)) ++next;
    return next == grid_.size() || has_number(next) ||
           (row > 0 && grid_.cell(next, 0) == grid_.cell(row - 1, 0)) ||
           (looks_like_number(grid_.cell(row, 0)) && filled_width(next) <= filled_width(row));
  }

  void name_columns() {
    const std::size_t width = filled_width(first_row_);
    for (std::size_t row = first_row_; row-- > 0 && !header_;) {
      if (is_comment(row) ? filled_width(row) == width && width > 1 : filled_width(row) >= width)
        header_ = row;
    }
    for (std::size_t column = 0; column < (header_ ? filled_width(*header_) : width); ++column) {
      std::string_view name = header_ ? grid_.cell(*header_, column) : "";
      if (name.starts_with('#')) name = trim(name.substr(1));
      if (!header_ && column < names_without_header.size()) name = names_without_header.at(column);
      names_.push_back(name.empty() ? std::to_string(column + 1) : std::string(name));
    }
  }

  void find_size_column() {
    size_column_ = is_row_number(0) && names_.size() > 1 ? 1 : 0;
    for (const char* words : {"size sizes", "bytes"}) {
      const auto named =
          std::ranges::find_if(names_, [&](const std::string& name) { return has_word(name, words); });
      if (named == names_.end()) continue;
      size_column_ = named - names_.begin();
      break;
    }
    // As in "size (KiB)" or "size_kb".
    const std::string& name = names_[size_column_];
    for (const char* unit : {"kib", "mib", "gib", "kb", "mb", "gb"}) {
      if (is_one_of(unit, join(words_of(lowercase(name)), " ")))
        size_unit_ = read_quantity(fmt::format("1 {}", unit), '.')->value;
    }
  }

  // Only its neighbours tell what 1,234 means.
  void find_decimal_mark() {
    std::optional<std::pair<std::size_t, std::size_t>> doubtful;
    for (std::size_t row = first_row_; row < grid_.size(); ++row) {
      for (std::size_t column = 0; column < grid_.width(row) && !is_comment(row); ++column) {
        const std::string_view cell = grid_.cell(row, column);
        const std::optional<Quantity> with_point = read_quantity(cell, '.');
        const std::optional<Quantity> with_comma = read_quantity(cell, ',');
        if (with_point.has_value() != with_comma.has_value()) {
          decimal_mark_ = with_point ? '.' : ',';
          return;
        }
        if (!with_point || with_point->value == with_comma->value || doubtful) continue;
        const bool is_plain = cell.find(',') == std::string_view::npos && grid_.delimiter() != ';';
        if (!is_plain && grid_.delimiter() != ',') doubtful = {row, column};
      }
    }
    if (doubtful)
      reject(doubtful->first, doubtful->second,
             "could have decimals or thousands; write it without separators");
  }

  [[noreturn]] void reject(std::size_t row, std::size_t column, std::string_view problem) const {
    fail("line {}, column '{}': '{}' {}", grid_.line(row),
         column < names_.size() ? names_[column] : std::to_string(column + 1),
         printable(grid_.cell(row, column).substr(0, 60)), problem);
  }

  Quantity number_in(std::size_t row, std::size_t column) const {
    const std::optional<Quantity> number = read_quantity(grid_.cell(row, column), decimal_mark_);
    if (!number || number->unit == ValueUnit::seconds) reject(row, column, "is not a number");
    if (number->value < 0) reject(row, column, "is negative");
    if (number->value > 1e18) reject(row, column, "is too large");
    return *number;
  }

  std::uint64_t size_in(std::size_t row) const {
    const Quantity size = number_in(row, size_column_);
    const bool is_bare = size.unit == ValueUnit::none;
    if (is_bare && size_unit_ == 1 && size.value != std::floor(size.value))
      reject(row, size_column_, "is not a whole number of bytes");
    return std::llround(std::min(1e18, size.value * (is_bare ? size_unit_ : 1)));
  }

  Grid grid_;
  std::size_t first_row_ = 0;
  std::optional<std::size_t> header_;
  std::vector<std::string> names_;
  std::size_t size_column_ = 0;
  double size_unit_ = 1;
  char decimal_mark_ = '.';
};

}  // namespace

std::vector<pattern::WeightedRange> read_size_table(std::string_view bytes,
                                                    const std::optional<std::string>& weight) {
  const SizeTable table(Grid(decode_table(bytes), std::nullopt));
  std::vector<pattern::WeightedRange> sizes;
  for (const auto& [size, share] :
       table.weights_by_size(weight ? table.column_named(*weight) : table.default_weight_column()))
    sizes.push_back({{size, size}, share});
  if (sizes.empty()) fail("every weight is 0");
  return sizes;
}

}  // namespace heapsoak
