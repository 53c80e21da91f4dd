#pragma once

#include <optional>
#include <string>
#include <vector>

#include "series/csv.hpp"

namespace heapsoak::series {

using Words = std::vector<std::string_view>;

// As a terminal would show it: without colour codes, and with plain blanks.
std::string as_shown(std::string_view text);

// Between blanks.
Words words_in(std::string_view line);

// Gives the lines of a text one by one, trimmed, and counts them.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  std::optional<std::string_view> next();
  std::size_t number() const { return number_; }
  std::size_t length() const { return length_; }
  // True for a last line that has no end, and so may be half written.
  bool is_unfinished() const { return is_unfinished_; }

 private:
  std::string_view rest_;
  std::size_t number_ = 0;
  std::size_t length_ = 0;
  bool is_unfinished_ = false;
};

// The moment on a line that holds nothing else, as `date` prints it in any of its forms.
std::optional<std::string> time_on_line(std::string_view line);

// A row's cells under their headings. The column `wide` may hold blanks, and takes what the others leave.
// Empty if the row has too few words.
using Cells = std::vector<std::pair<std::string_view, std::string_view>>;
Cells cells_under(const Words& headings, const Words& row, std::string_view wide);
// The first of these, between blanks, that it has.
std::string_view cell_named(const Cells& cells, std::string_view headings);

// What a tool has logged, as it is read line by line.
class ToolLog {
 public:
  // Without `wanted` columns, those that the format names are judged.
  ToolLog(std::string_view text, std::vector<std::string> wanted) : lines(text), wanted_(std::move(wanted)) {}

  // For bare numbers in these columns, between blanks.
  void set_unit(std::string_view columns, double bytes);
  // Of the present line. `judged` has the usual columns, between blanks, of which those count that the first
  // row has.
  void add(std::string_view time, std::string_view process, std::string_view id, const Cells& cells,
           std::string_view judged);

  // As a long table with the columns "time" and "process", whose lines are those of the log if the header is
  // line 0.
  std::string table() const;
  CsvOptions options(CsvOptions given) const;

  Lines lines;

 private:
  struct Row {
    std::size_t line = 0;
    std::string time;
    std::string process;
    std::string id;
    std::string values;  // each after a tab
  };

  void choose_columns(const Cells& cells, std::string_view judged);

  std::vector<std::string> wanted_;
  std::map<std::string, double> units_;
  std::vector<Row> rows_;
  std::size_t length_of_last_row_ = 0;
};

// Each has a file in this folder, and a row in formats.hpp and formats.cpp.
struct LogFormat {
  std::string_view name;
  // Whether this is a line that only such a log has.
  bool (*is_its_line)(std::string_view line);
  void (*read)(ToolLog& log);
  bool needs_date_above = false;  // since a plain table may have such a line too
};

}  // namespace heapsoak::series
