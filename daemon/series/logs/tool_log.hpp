#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "series/csv.hpp"
#include "series/logs/header.hpp"
#include "series/logs/stamps.hpp"

namespace heapsoak::series {

// What the readers of a file have made of a line.
enum class LineUse : char {
  unread,
  misfit,    // it resembles a row, but does not fit its header
  passed,    // it is known to hold nothing to judge
  timeless,  // a row with no time
  row
};

// What a row is about.
struct Subject {
  std::string_view command;
  std::string_view id;  // without one, those of one name are told apart by their order
};
inline constexpr Subject only_subject{"", "-"};

// What one tool has logged, as it is read line by line. Its reader says what each line is, or leaves it
// unread.
class ToolLog {
 public:
  // Without `wanted` columns, those that the reader names are judged. `uses` is by line, from 1.
  ToolLog(std::string_view text, std::vector<std::string> wanted, std::vector<LineUse>& uses)
      : text_(text), lines_(text), wanted_(std::move(wanted)), uses_(uses) {}

  std::string_view text() const { return text_; }
  std::size_t line_number() const { return lines_.number(); }
  bool has_wanted_columns() const { return !wanted_.empty(); }
  // Where this part of the present line begins on it.
  std::size_t indent_of(std::string_view part) const {
    return lines_.indent() + (part.data() - line_.data());
  }

  // The next line that is not blank, a date, or another tool's row. A date is the time of the rows under it.
  std::optional<std::string_view> next();
  // The present line without a time at its start. That is the time from here on, if the line is passed or
  // added.
  std::string_view after_stamp();
  bool has_stamp() const { return stamp_.has_value(); }
  // Likewise, for a time that the reader has found.
  void set_stamp(std::optional<std::string> time) { stamp_ = std::move(time); }

  void pass();
  // For a line that resembles a row, but cannot be read. That is an error unless another reader knows it.
  void doubt();
  // `judged` has the usual columns, between blanks.
  void add(Subject subject, const Cells& cells, std::string_view judged);
  // The same for a row in a table of processes, which is judged by the first of `sizes` that it has.
  void add_process(const ProcessHeader& header, std::string_view row, std::string_view sizes);
  // For a row that goes on over several lines.
  void add_to_last_row(const Cells& cells, std::string_view judged);

  // For bare numbers in these columns, between blanks.
  void set_unit(std::string_view columns, double bytes);
  // The same for a tool whose flags set the unit, which only its `sizes` can show.
  void infer_unit(std::string_view columns, const std::vector<double>& sizes);

  bool has_rows() const { return !rows_.empty(); }
  const std::vector<std::string>& columns() const { return columns_; }
  const std::set<std::string, std::less<>>& headings() const { return headings_; }
  // As a long table with the columns "time" and "process", whose lines are those of the log if the header is
  // line 0.
  std::string table() const;
  CsvOptions options(CsvOptions given) const;

  std::vector<std::string> notes;

 private:
  struct Row {
    std::size_t line = 0;
    std::string time;
    std::string command;
    std::string id;
    std::vector<std::string> values;  // in the order of `columns_`
  };

  bool is_half_written() const;
  void take_stamp();
  void store(const Cells& cells, std::string_view judged);
  std::vector<std::string> names_of_rows() const;

  std::string_view text_;
  Lines lines_;
  std::vector<std::string> wanted_;
  std::vector<LineUse>& uses_;

  std::string_view line_;
  std::optional<std::string> stamp_;
  std::string time_;
  bool is_time_unused_ = false;
  std::optional<std::pair<std::size_t, std::string_view>> unread_date_;  // since the last time, by its line
  std::map<std::string, int> namesakes_;                                 // under the last time

  std::set<std::string, std::less<>> headings_;
  std::vector<std::string> columns_;
  std::map<std::string, double> units_;
  std::vector<Row> rows_;
  std::size_t length_of_last_row_ = 0;
};

// Each has a file in this folder, and a row in formats.hpp and formats.cpp.
struct LogFormat {
  std::string_view name;
  // Whether this is a line that only such a log has. A plain table may have some too, but not under `dates`,
  // which counts those above it.
  bool (*is_its_line)(std::string_view line, std::size_t dates);
  void (*read)(ToolLog& log);
  bool is_of_machine = false;  // its columns add up to the memory in use
};

}  // namespace heapsoak::series
