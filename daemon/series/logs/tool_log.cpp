#include "series/logs/tool_log.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "tabular/decode.hpp"
#include "tabular/table_file.hpp"
#include "tabular/words.hpp"

namespace heapsoak::series {
namespace {

// Of the kernel's name for a process.
constexpr std::size_t longest_short_name = 15;

std::string in_quotes(std::string_view cell) {
  std::string text = "\"";
  for (const char each : cell) text.append(each == '"' ? 2 : 1, each);
  return text + '"';
}

// ps and top draw trees before commands.
std::string_view without_tree(std::string_view command) {
  for (const std::string_view word : words_in(command)) {
    if (!is_one_of(word, "\\_ | `-")) return {word.begin(), command.end()};
  }
  return {};
}

// "/usr/bin/python3 -u /srv/job.py --token x" as "python3 job.py". Other arguments may change, or be secret.
std::string name_of_process(std::string_view command, bool may_be_short_name) {
  const Words words = words_in(command);
  if (words.empty()) return "";
  const auto is_plain = [](std::string_view word) {
    return word.find_first_of("/=") == std::string_view::npos && !is_digits(word) && word[0] != '-';
  };
  if (may_be_short_name && std::ranges::all_of(words, is_plain)) return std::string(command);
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

std::optional<std::string_view> ToolLog::next() {
  if (!line_.empty() && !is_time_unused_ && uses_[lines_.number()] <= LineUse::misfit &&
      looks_like_date(line_))
    unread_date_ = {lines_.number(), line_};
  line_ = {};
  while (const auto line = lines_.next()) {
    uses_.resize(std::max(uses_.size(), lines_.number() + 1));
    if (line->empty() || uses_[lines_.number()] >= LineUse::timeless) continue;
    stamp_ = time_on_line(*line);
    // Where dates are written out, ten digits are a size.
    if (is_digits(*line) && time_.find(':') != std::string::npos) stamp_.reset();
    if (!stamp_) return line_ = *line;
    pass();
    namesakes_.clear();
    is_time_unused_ = true;
  }
  return std::nullopt;
}

std::string_view ToolLog::after_stamp() {
  StampedLine split = split_stamp(line_);
  stamp_ = std::move(split.time);
  return split.rest;
}

void ToolLog::take_stamp() {
  if (!stamp_) return;
  time_ = *stamp_;
  unread_date_.reset();
  namesakes_.clear();
}

void ToolLog::pass() {
  take_stamp();
  uses_[lines_.number()] = LineUse::passed;
}

void ToolLog::doubt() {
  if (uses_[lines_.number()] == LineUse::unread && !lines_.is_unfinished())
    uses_[lines_.number()] = LineUse::misfit;
}

// Tools line up their columns, so a last line that is shorter than the row before is half written.
bool ToolLog::is_half_written() const {
  return lines_.is_unfinished() && lines_.length() < length_of_last_row_;
}

void ToolLog::store(const Cells& cells, std::string_view judged) {
  for (const auto& [heading, cell] : cells) {
    if (!headings_.contains(heading)) headings_.emplace(heading);
    const auto is_it = [name = heading](const std::string& each) {
      return lowercase(each) == lowercase(name);
    };
    if (wanted_.empty() ? !is_one_of(heading, judged) : std::ranges::none_of(wanted_, is_it)) continue;
    const auto column = static_cast<std::size_t>(std::ranges::find(columns_, heading) - columns_.begin());
    if (column == columns_.size()) columns_.emplace_back(heading);
    rows_.back().values.resize(columns_.size());
    rows_.back().values[column] = cell;
  }
}

void ToolLog::add(Subject subject, const Cells& cells, std::string_view judged) {
  if (cells.empty() || is_half_written()) return;
  length_of_last_row_ = lines_.length();
  take_stamp();
  if (unread_date_) {
    fail("the date on line {} cannot be read: {}; {}", unread_date_->first, excerpt(unread_date_->second),
         advice_on_language);
  }
  is_time_unused_ = false;
  uses_[lines_.number()] = time_.empty() ? LineUse::timeless : LineUse::row;
  if (time_.empty()) return;
  Row row{lines_.number(), time_, std::string(without_tree(subject.command)), std::string(subject.id)};
  if (name_of_process(row.command, row.command.size() <= longest_short_name).find(undecodable) !=
      std::string::npos)
    throw EncodingError(fmt::format("line {} has bytes that cannot be decoded", row.line));
  if (row.id.empty()) row.id = fmt::format("#{}", ++namesakes_[name_of_process(row.command, false)]);
  rows_.push_back(std::move(row));
  store(cells, judged);
}

void ToolLog::add_process(const ProcessHeader& header, std::string_view row, std::string_view sizes) {
  const Cells cells = header.cells_of(row, has_stamp() ? 0 : indent_of(row));
  if (cells.empty()) {
    if (header.resembles(row)) doubt();
    return;
  }
  const Words usual = words_in(sizes);
  const auto size = std::ranges::find_if(usual, [&](auto name) { return !cell_named(cells, name).empty(); });
  const std::string_view judged = size != usual.end() ? *size : "";
  // The kernel's threads have no memory of their own, and a thread's row repeats that of its process.
  if (is_one_of(cell_named(cells, judged), "0 - 0.0m 0,0m") || is_one_of(cell_named(cells, "TGID"), "- 0")) {
    pass();
  } else {
    add({header.command_in(cells), cell_named(cells, "PID TGID")}, cells, judged);
  }
}

void ToolLog::add_to_last_row(const Cells& cells, std::string_view judged) {
  uses_[lines_.number()] = LineUse::passed;
  if (!rows_.empty()) store(cells, judged);
}

void ToolLog::set_unit(std::string_view columns, double bytes) {
  for (const std::string_view column : words_in(columns)) units_[std::string(column)] = bytes;
}

// The kernel counts pages, so sizes in KiB are multiples of 4, and those in bytes of 4,096.
void ToolLog::infer_unit(std::string_view columns, const std::vector<double>& sizes) {
  if (sizes.empty()) return;
  const auto are_multiples_of = [&](double step) {
    return std::ranges::all_of(sizes, [&](double size) { return std::fmod(size, step) == 0; });
  };
  const double most = std::ranges::max(sizes);
  const bool are_bytes = most >= 64.0 * mib && are_multiples_of(4096);
  const bool are_mebibytes = most < 1.0 * mib && !are_multiples_of(4);
  set_unit(columns, are_bytes ? 1 : are_mebibytes ? 0x1p20 : 0x1p10);
  if (are_bytes || are_mebibytes)
    notes.push_back(fmt::format("took its sizes as {}, by their values", are_bytes ? "bytes" : "MiB"));
}

// Processes of one name are one series if each follows the other, as after a restart.
std::vector<std::string> ToolLog::names_of_rows() const {
  const bool has_short_names =
      std::ranges::all_of(rows_, [](const Row& row) { return row.command.size() <= longest_short_name; });
  std::vector<std::string> names;
  names.reserve(rows_.size());
  std::map<std::string, const Row*> last;
  std::set<std::pair<std::string, std::string_view>> replaced;
  std::set<std::string> crowded;
  for (const Row& row : rows_) {
    const std::string& name = names.emplace_back(name_of_process(row.command, has_short_names));
    const Row* before = std::exchange(last[name], &row);
    if (before == nullptr || before->id == row.id) continue;
    if (before->time == row.time || replaced.contains({name, row.id})) crowded.insert(name);
    replaced.emplace(name, before->id);
  }
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    if (crowded.contains(names[i])) names[i] += fmt::format("[{}]", rows_[i].id);
  }
  return names;
}

std::string ToolLog::table() const {
  const std::vector<std::string> names = names_of_rows();
  std::string text = "time\tprocess";
  for (const std::string& column : columns_) text += '\t' + in_quotes(column);
  std::size_t line = 0;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    text.append(std::max<std::size_t>(1, rows_[i].line - std::exchange(line, rows_[i].line)), '\n');
    text += in_quotes(rows_[i].time) + '\t' + in_quotes(names[i]);
    for (const std::string& value : rows_[i].values) text += '\t' + in_quotes(value);
  }
  return text + '\n';
}

CsvOptions ToolLog::options(CsvOptions given) const {
  given.time = "time";
  given.time_unit = given.time_unit.value_or(1);
  given.groups = std::vector<std::string>{"process"};
  given.values = columns_;
  given.byte_units = units_;
  return given;
}

}  // namespace heapsoak::series
