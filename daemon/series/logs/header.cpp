#include "series/logs/header.hpp"

#include <algorithm>
#include <span>

#include "tabular/words.hpp"

namespace heapsoak::series {
namespace {

constexpr std::string_view headings_of_numbers =
    "PID PPID TGID TID LWP SPID NLWP RSS RSZ VSZ SZ SIZE PSS USS VSS Swap VIRT RES SHR %CPU %MEM minflt/s";
constexpr std::string_view headings_of_commands = "COMMAND CMD COMM UCMD ARGS Command Name EXE";

bool begins_as_number(std::string_view word) {
  return has_digit(word.substr(0, 1)) && word.find(':') == std::string_view::npos;
}

// "Wed Dec 30 10:00:00 2026" or "Dec 30", in any language.
bool is_start_date(std::span<const std::string_view> words) {
  if (words.size() == 2)
    return !has_digit(words[0].substr(words[0].size() - 1)) && is_digits(words[1]) && words[1].size() <= 2;
  return !has_digit(words[0]) && std::ranges::count(words[3], ':') == 2 && is_digits(words[4]) &&
         words[4].size() == 4;
}

enum class Side { left, right };

std::size_t words_of_start(std::span<const std::string_view> words, Side side) {
  for (const std::size_t count : {5, 2}) {
    if (count <= words.size() && is_start_date(side == Side::left ? words.first(count) : words.last(count)))
      return count;
  }
  return 1;
}

}  // namespace

std::string_view cell_named(const Cells& cells, std::string_view headings) {
  for (const std::string_view heading : words_in(headings)) {
    if (const auto found = std::ranges::find(cells, heading, &Cells::value_type::first); found != cells.end())
      return found->second;
  }
  return {};
}

Cells word_under_each(const Words& headings, const Words& row) {
  Cells cells;
  for (std::size_t i = 0; row.size() >= headings.size() && i < headings.size(); ++i)
    cells.emplace_back(headings[i], row[i]);
  return cells;
}

ProcessHeader::ProcessHeader(std::string_view text, std::size_t indent) {
  for (const std::string_view name : words_in(text)) {
    const Kind kind = is_one_of(name, headings_of_numbers)     ? Kind::number
                      : is_one_of(name, headings_of_commands)  ? Kind::text
                      : is_one_of(name, "STARTED START STIME") ? Kind::start
                                                               : Kind::word;
    headings_.push_back({name, kind, indent + static_cast<std::size_t>(name.data() - text.data())});
  }
  // top translates the heading of its commands, which come last.
  if (text.find("RES") != std::string_view::npos && headings_.back().kind == Kind::word &&
      std::ranges::count(headings_, Kind::text, &Heading::kind) == 0)
    headings_.back().kind = Kind::text;
}

bool ProcessHeader::begins_with_time() const {
  return !empty() && (headings_[0].kind == Kind::start || is_one_of(headings_[0].name, "TIME TIME+ ELAPSED"));
}

bool ProcessHeader::fits(Kind kind, std::string_view cell) {
  if (kind == Kind::number) return cell == "-" || begins_as_number(cell);
  // A number before a command belongs to a column on its left, where some cell had more words than it seemed.
  const std::size_t blank = cell.find(' ');
  return kind != Kind::text || blank == std::string_view::npos ||
         cell.substr(0, blank).find_first_not_of("0123456789.,:") != std::string_view::npos;
}

Cells ProcessHeader::cells_of(std::string_view row, std::size_t indent) const {
  const Words words = words_in(row);
  std::span<const std::string_view> rest(words);
  Cells cells(headings_.size());
  const auto take = [&](std::size_t column, std::size_t count, Side side) {
    if (count == 0 || count > rest.size()) return false;
    const auto taken = side == Side::left ? rest.first(count) : rest.last(count);
    rest = side == Side::left ? rest.subspan(count) : rest.first(rest.size() - count);
    cells[column] = {headings_[column].name, {taken.front().begin(), taken.back().end()}};
    const bool is_lined_up = indent + (taken.front().begin() - row.begin()) == headings_[column].offset;
    return (headings_[column].kind == Kind::text && is_lined_up) ||
           fits(headings_[column].kind, cells[column].second);
  };
  const auto width = [&](std::size_t column, Side side) -> std::size_t {
    if (headings_[column].kind == Kind::start) return words_of_start(rest, side);
    if (headings_[column].kind != Kind::text) return 1;
    // It is cut short so as to end before the next heading.
    return std::max<std::size_t>(1, std::ranges::count_if(rest, [&](std::string_view word) {
                                   return indent + (word.end() - row.begin()) <= headings_[column + 1].offset;
                                 }));
  };
  // The last text takes what the columns on both its sides leave.
  std::size_t last_text = headings_.size();
  for (std::size_t column = 0; column < headings_.size(); ++column) {
    if (headings_[column].kind == Kind::text) last_text = column;
  }
  for (std::size_t column = 0; column < last_text; ++column) {
    if (!take(column, width(column, Side::left), Side::left)) return {};
  }
  for (std::size_t column = headings_.size(); column-- > last_text;) {
    if (!take(column, column == last_text ? rest.size() : width(column, Side::right), Side::right)) return {};
  }
  return rest.empty() ? cells : Cells();
}

bool ProcessHeader::resembles(std::string_view row) const {
  const Words words = words_in(row);
  return !empty() && words.size() >= headings_.size() && fits(headings_[0].kind, words[0]) &&
         std::ranges::count_if(words, begins_as_number) >=
             std::ranges::count(headings_, Kind::number, &Heading::kind);
}

std::string_view ProcessHeader::command_in(const Cells& cells) const {
  const auto text = std::ranges::find(headings_, Kind::text, &Heading::kind);
  return text != headings_.end() ? cells[text - headings_.begin()].second : cell_named(cells, "PID");
}

}  // namespace heapsoak::series
