#include "series/logs/tool_log.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "tabular/decode.hpp"
#include "tabular/table_file.hpp"
#include "tabular/words.hpp"

namespace heapsoak::series {
namespace {

std::string in_quotes(std::string_view cell) {
  std::string text = "\"";
  for (const char each : cell) text.append(each == '"' ? 2 : 1, each);
  return text + '"';
}

// These tools' kB and MB are binary, as a lone letter is in any table.
std::string_view in_binary_units(std::string_view cell) {
  const bool is_size = cell.size() > 2 && cell.ends_with('B') &&
                       std::string_view("kKMGT").find(cell[cell.size() - 2]) != std::string_view::npos;
  return cell.substr(0, cell.size() - (is_size ? 1 : 0));
}

// "/usr/bin/python3 -u /srv/job.py --token x" as "python3 job.py". Other arguments may change, or be secret.
std::string name_of_process(std::string_view command) {
  Words words = words_in(command);
  // ps and top draw trees with these.
  while (!words.empty() && is_one_of(words.front(), "\\_ | `-")) words.erase(words.begin());
  if (words.empty()) return "";
  const auto file_name = [](std::string_view path) {
    return std::string(path.starts_with('/') || path.starts_with('.') ? path.substr(path.rfind('/') + 1)
                                                                      : path);
  };
  const auto script = std::find_if(words.begin() + 1, words.end(), [](std::string_view word) {
    return word.find_first_of("=:") == std::string_view::npos && word.find('.') != std::string_view::npos &&
           is_one_of(word.substr(word.rfind('.') + 1), "py js mjs rb pl php jar sh");
  });
  return file_name(words.front()) + (script != words.end() ? ' ' + file_name(*script) : "");
}

}  // namespace

std::string as_shown(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  while (!text.empty()) {
    if (text.starts_with("\x1B[")) {
      text.remove_prefix(std::min(text.find_first_not_of("0123456789;?", 2), text.size() - 1) + 1);
      continue;
    }
    const bool is_blank = text.starts_with("\u00A0");
    shown += is_blank ? ' ' : text.front();
    text.remove_prefix(is_blank ? 2 : 1);
  }
  return shown;
}

Words words_in(std::string_view line) {
  Words words;
  for (std::size_t start = 0; (start = line.find_first_not_of(" \t", start)) != std::string_view::npos;
       start += words.back().size())
    words.push_back(line.substr(start, line.find_first_of(" \t", start) - start));
  return words;
}

std::optional<std::string_view> Lines::next() {
  if (rest_.empty()) return std::nullopt;
  const std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
  is_unfinished_ = line.size() == rest_.size();
  rest_.remove_prefix(line.size() + (is_unfinished_                                  ? 0
                                     : rest_.substr(line.size()).starts_with("\r\n") ? 2
                                                                                     : 1));
  ++number_;
  length_ = line.find_last_not_of(" \t") + 1;
  return trim(line);
}

std::optional<std::string> time_on_line(std::string_view line) {
  // As in `echo "=== $(date) ==="`.
  constexpr std::string_view ornament = "=-#*[] ";
  line = line.substr(0, line.find_last_not_of(ornament) + 1);
  line.remove_prefix(std::min(line.find_first_not_of(ornament), line.size()));
  if (line.size() == 13 && line.find_first_not_of("0123456789") == std::string_view::npos)
    return fmt::format("{}.{}", line.substr(0, 10), line.substr(10));
  if (line.find_first_not_of("0123456789.") == std::string_view::npos)
    return line.substr(0, line.find('.')).size() == 10 ? std::optional(std::string(line)) : std::nullopt;
  if (line.find(':') == std::string_view::npos) return std::nullopt;
  if (scan_moment(line)) return std::string(line);
  // A zone that is not known, such as IST, stands last or before the year.
  std::string rest;
  for (const std::string_view word : words_in(line)) {
    const bool is_zone = word.size() > 2 && std::ranges::all_of(word, [](unsigned char each) {
                           return std::isupper(each) != 0;
                         });
    if (!is_zone) rest.append(word).append(" ");
  }
  const std::optional<Moment> moment = scan_moment(rest);
  return moment && moment->has_date ? std::optional(rest) : std::nullopt;
}

Cells cells_under(const Words& headings, const Words& row, std::string_view wide) {
  if (row.size() < headings.size()) return {};
  Cells cells;
  auto word = row.begin();
  std::size_t spare = row.size() - headings.size();
  for (const std::string_view heading : headings) {
    const auto last =
        word + static_cast<std::ptrdiff_t>(is_one_of(heading, wide) ? std::exchange(spare, 0) : 0);
    cells.emplace_back(heading, std::string_view(word->begin(), last->end()));
    word = last + 1;
  }
  return cells;
}

std::string_view cell_named(const Cells& cells, std::string_view headings) {
  for (const std::string_view heading : words_in(headings)) {
    if (const auto found = std::ranges::find(cells, heading, &Cells::value_type::first); found != cells.end())
      return found->second;
  }
  return {};
}

void ToolLog::set_unit(std::string_view columns, double bytes) {
  for (const std::string_view column : words_in(columns)) units_[std::string(column)] = bytes;
}

void ToolLog::choose_columns(const Cells& cells, std::string_view judged) {
  std::vector<std::string> known;
  for (const auto& [heading, cell] : cells) known.emplace_back(heading);
  for (std::string& name : wanted_) {
    const auto found = std::ranges::find(known, lowercase(name), lowercase);
    if (found == known.end()) fail("--value: there is no column '{}'; {}", name, suggest(name, known));
    name = *found;
  }
  if (wanted_.empty())
    std::ranges::copy_if(known, std::back_inserter(wanted_),
                         [&](const std::string& each) { return is_one_of(each, judged); });
}

void ToolLog::add(std::string_view time, std::string_view process, std::string_view id, const Cells& cells,
                  std::string_view judged) {
  // Tools line up their columns, so a last line that is shorter than the row before is half written.
  if (cells.empty() || (lines.is_unfinished() && lines.length() < length_of_last_row_)) return;
  length_of_last_row_ = lines.length();
  if (rows_.empty()) choose_columns(cells, judged);
  Row row{lines.number(), std::string(time), name_of_process(process), std::string(id)};
  if (row.process.find(undecodable) != std::string::npos)
    throw EncodingError(fmt::format("line {} has bytes that cannot be decoded", row.line));
  for (const std::string& name : wanted_) {
    const auto cell = std::ranges::find(cells, name, &Cells::value_type::first);
    row.values += '\t' + (cell != cells.end() ? in_quotes(in_binary_units(cell->second)) : "");
  }
  if (!time.empty()) rows_.push_back(std::move(row));
}

std::string ToolLog::table() const {
  if (rows_.empty())
    fail(
        "no line has both a time and a size. In a loop, print `date` before each look, and give vmstat its flag -t");
  // Processes of one name are one series if each follows the other, as after a restart.
  std::map<std::string_view, const Row*> last;
  std::set<std::string_view> crowded;
  for (const Row& row : rows_) {
    const Row* before = std::exchange(last[row.process], &row);
    if (before != nullptr && before->time == row.time && before->id != row.id) crowded.insert(row.process);
  }
  std::string text = "time\tprocess\t" + join(wanted_, "\t");
  std::size_t line = 0;
  for (const Row& row : rows_) {
    text.append(row.line - std::exchange(line, row.line), '\n');
    text += fmt::format(
        "{}\t{}{}", in_quotes(row.time),
        in_quotes(crowded.contains(row.process) ? fmt::format("{}[{}]", row.process, row.id) : row.process),
        row.values);
  }
  return text + '\n';
}

CsvOptions ToolLog::options(CsvOptions given) const {
  given.time = "time";
  given.time_unit = given.time_unit.value_or(1);
  given.groups = {"process"};
  given.values = wanted_;
  given.byte_units = units_;
  return given;
}

}  // namespace heapsoak::series
