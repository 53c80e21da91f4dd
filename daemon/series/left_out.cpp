#include "series/left_out.hpp"

#include "base/error.hpp"
#include "base/units.hpp"
#include "series/logs/lines.hpp"

namespace heapsoak::series {

void LeftOut::add(std::size_t line, std::string_view text) {
  if (count_++ > 0 && line >= first_line_) return;
  first_line_ = line;
  first_ = excerpt(text);
}

std::string LeftOut::describe(std::string_view kind) const {
  return fmt::format("{} {}, the first on line {}: {}", format_count(count_, "row"), kind, first_line_,
                     first_);
}

void LeftOut::refuse_if_most(std::size_t kept, std::string_view advice) const {
  // Fewer may be a title and totals, and beside them are too few rows for any verdict.
  constexpr std::size_t least = 10;
  if (count_ > kept && count_ >= least)
    fail("most of it would be left out: {}; {}", describe("of " + format_count(count_ + kept)), advice);
}

}  // namespace heapsoak::series
