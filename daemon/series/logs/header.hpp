#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "series/logs/lines.hpp"

namespace heapsoak::series {

// A row's cells, each after its heading.
using Cells = std::vector<std::pair<std::string_view, std::string_view>>;

// The first of these, between blanks, that it has.
std::string_view cell_named(const Cells& cells, std::string_view headings);

// A word under each heading. Empty if the row has too few words.
Cells word_under_each(const Words& headings, const Words& row);

// The header of a table of processes, whose commands and dates hold blanks like those between its columns.
class ProcessHeader {
 public:
  ProcessHeader() = default;
  // `indent` is where the text begins on its line.
  explicit ProcessHeader(std::string_view text, std::size_t indent = 0);

  bool empty() const { return headings_.empty(); }
  bool begins_with_time() const;
  // Empty unless each word has a place, and each number is under the heading of one.
  Cells cells_of(std::string_view row, std::size_t indent) const;
  // Whether a line that does not fit has the words and numbers to be a row all the same.
  bool resembles(std::string_view row) const;
  std::string_view command_in(const Cells& cells) const;

 private:
  enum class Kind { word, number, start, text };
  struct Heading {
    std::string_view name;
    Kind kind = Kind::word;
    std::size_t offset = 0;
  };

  static bool fits(Kind kind, std::string_view cell);

  std::vector<Heading> headings_;
};

}  // namespace heapsoak::series
