#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "series/logs/formats.hpp"
#include "tabular/numbers.hpp"
#include "tabular/words.hpp"

namespace heapsoak::series {
namespace {

// The headings of a table that have blanks, and the names that a --format has for them.
constexpr std::array<std::pair<std::string_view, std::string_view>, 13> long_headings{{
    {"MEM USAGE / LIMIT", "MemUsage"},
    {"MEM USAGE", "MemUsage"},
    {"PRIV WORKING SET", "MemUsage"},
    {"CONTAINER ID", "ID"},
    {"MEM %", "MEM %"},
    {"AVG CPU %", "AVG CPU %"},
    {"CPU %", "CPU %"},
    {"CPU TIME", "CPU TIME"},
    {"NET I/O", "NET I/O"},
    {"NET IO", "NET IO"},
    {"BLOCK I/O", "BLOCK I/O"},
    {"BLOCK IO", "BLOCK IO"},
    {"mem_usage", "MemUsage"},
}};

bool is_pair(std::string_view cell) { return cell.find(" / ") != std::string_view::npos; }

// "300MiB / 15GiB" as "300MiB".
std::string_view before_slash(std::string_view cell) { return cell.substr(0, cell.find(" / ")); }

// Docker gives memory alone in binary units.
bool is_usage(std::string_view cell) {
  return is_pair(cell) && cell.ends_with("iB") && looks_like_number(before_slash(cell));
}

// A --format may put anything between its fields, so they are told by their own form.
Words fields_in(std::string_view line) {
  constexpr std::string_view separators = " \t,;|=:\"'()[]{}";
  Words fields;
  while (true) {
    line.remove_prefix(std::min(line.find_first_not_of(separators), line.size()));
    if (line.empty()) return fields;
    std::size_t size = std::min(line.find_first_of(separators), line.size());
    const auto heading =
        std::ranges::find_if(long_headings, [&](auto each) { return line.starts_with(each.first); });
    if (heading != long_headings.end()) {
      size = heading->first.size();
    } else if (line.substr(size).starts_with(" / ")) {
      size = std::min(line.find_first_of(separators, size + 3), line.size());
    } else if (const StampedLine split = split_stamp(line); split.time) {
      size = line.substr(0, line.size() - split.rest.size()).find_last_not_of(" \t,;|\"") + 1;
    }
    fields.push_back(heading != long_headings.end() ? heading->second : line.substr(0, size));
    line.remove_prefix(size);
  }
}

// Between the header's delimiters, a cell may be empty or hold anything.
std::vector<std::string> cells_between(std::string_view line, char delimiter) {
  std::vector<std::string> cells;
  // A half-written line may end inside its quotes.
  if (std::ranges::count(line, '"') % 2 != 0) return cells;
  const Grid grid(line, delimiter);
  for (std::size_t column = 0; grid.size() > 0 && column < grid.width(0); ++column)
    cells.emplace_back(grid.cell(0, column));
  return cells;
}

bool is_heading_of_usage(std::string_view heading) {
  return is_one_of(lowercase(heading), "memusage mem_usage") || heading == long_headings[0].first;
}

bool is_heading_of_share(std::string_view heading) { return heading == "MEM %" || heading == "MemPerc"; }

bool is_line_of_docker(std::string_view line, std::size_t dates) {
  if (dates > 0 &&
      (line.find("MEM %") != std::string_view::npos || line.find("\"MemPerc\":") != std::string_view::npos))
    return true;
  if (line.find("MEM USAGE / LIMIT") != std::string_view::npos) return true;
  if (line.find("\"MemUsage\":") != std::string_view::npos || line.starts_with("\"mem_usage\":")) return true;
  return is_pair(line) && std::ranges::any_of(fields_in(line), is_usage);
}

// Of a row with no header: its words, but for labels and, if it has more, for an id.
std::string name_among(const Words& fields) {
  std::vector<std::string> names;
  std::string_view id;
  for (const std::string_view field : fields) {
    const bool is_id =
        field.size() >= 12 && field.find_first_not_of("0123456789abcdef") == std::string_view::npos;
    if (is_pair(field) || field.ends_with('%') || time_on_line(field) || is_missing(field)) continue;
    if (is_id || looks_like_number(field)) {
      // A number after the name may be the count of its processes.
      const auto pair = std::ranges::find_if(fields, is_pair);
      if (is_id ? id.empty() : pair != fields.end() && field.data() < pair->data()) id = field;
    } else if (std::ranges::count(names, field) == 0) {
      names.emplace_back(field);
    }
  }
  const auto is_label = [](const std::string& word) {
    return is_one_of(lowercase(word),
                     "name container id mem memory memusage usage cpu net block pids time date");
  };
  if (!id.empty() || !std::ranges::all_of(names, is_label)) std::erase_if(names, is_label);
  return names.empty() ? std::string(id) : join(names, "/");
}

// `cells` have the headings that the log gives them, if any.
void add_container(ToolLog& log, Cells cells, std::string_view name) {
  auto usage = std::ranges::find_if(cells, [](const auto& cell) { return is_heading_of_usage(cell.first); });
  if (usage == cells.end())
    usage = std::ranges::find_if(cells, [](const auto& cell) { return is_usage(cell.second); });
  // A container that is not running.
  const auto is_idle = [](const auto& cell) { return cell.second == "0B / 0B" || cell.second == "-- / --"; };
  if (usage == cells.end() ? std::ranges::any_of(cells, is_idle) : is_idle(*usage)) return log.pass();
  const bool has_usage = usage != cells.end();
  if (!has_usage) usage = std::ranges::find_if(cells, is_heading_of_share, &Cells::value_type::first);
  if (usage == cells.end()) return;
  const std::string_view judged = usage->first = has_usage ? "MemUsage" : "MemPerc";
  const auto named = [&](std::string_view headings) {
    const auto found = std::ranges::find_if(
        cells, [&](const auto& cell) { return is_one_of(lowercase(cell.first), headings); });
    return found != cells.end() ? found->second : std::string_view();
  };
  for (const std::string_view headings : {"id containerid cid", "container", "name names container_name"}) {
    if (!named(headings).empty()) name = named(headings);
  }
  for (auto& [heading, cell] : cells) {
    const bool may_be_time = heading.empty() || has_word(heading, "time timestamp datetime date ts t epoch");
    if (may_be_time && !has_word(heading, "cpu up") && !log.has_stamp()) log.set_stamp(time_on_line(cell));
    cell = before_slash(cell);
  }
  std::erase_if(cells, [](const auto& cell) { return cell.first.empty(); });
  // Containers of one name follow each other, unless they are on several hosts.
  const std::string_view host = named("host hostname node");
  const std::string full_name = host.empty() ? std::string(name) : fmt::format("{}/{}", host, name);
  log.add({full_name, {}}, cells, judged);
}

using JsonCells = std::vector<std::pair<std::string, std::string>>;

// An object is a row, with the values of the objects in it. Those of an array are rows beside its own values.
void add_json(ToolLog& log, const nlohmann::json& value, JsonCells own, int depth) {
  if (depth == 0 || !value.is_structured()) return;
  std::vector<const nlohmann::json*> inner;
  const auto collect = [&](const nlohmann::json& object) {
    for (const auto& [key, item] : object.items()) {
      if (item.is_primitive())
        own.emplace_back(key, item.is_string() ? item.get<std::string>() : item.dump());
    }
  };
  if (value.is_object()) collect(value);
  for (const nlohmann::json& item : value) {
    if (value.is_object() && item.is_object()) collect(item);
    if (item.is_array() || value.is_array()) inner.push_back(&item);
  }
  if (value.is_object()) add_container(log, Cells(own.begin(), own.end()), "");
  for (const nlohmann::json* item : inner) add_json(log, *item, own, depth - 1);
}

// A value on one line or, as podman and jq print it, up to the line that closes it at the same indent.
void read_json(ToolLog& log, std::string_view line) {
  std::string text(line);
  if (line == "{" || line == "[") {
    const std::size_t indent = log.indent_of(line);
    for (log.pass(); const auto more = log.next();) {
      text += *more;
      log.pass();
      if (log.indent_of(*more) <= indent && more->find_first_of("}]") == 0 && nlohmann::json::accept(text))
        break;
      if (log.indent_of(*more) <= indent && *more == line && line == "[") text = line;
    }
  }
  if (text.ends_with(',')) text.pop_back();
  add_json(log, nlohmann::json::parse(text, nullptr, false), {}, 4);
}

// Its output, or podman's, in a loop with `date` or with the time in a column.
void read_docker_stats(ToolLog& log) {
  log.set_unit("MemUsage", 1);
  Words headings;
  char delimiter = ',';
  std::vector<std::string> delimited_headings;
  while (const auto whole = log.next()) {
    const std::string_view line = log.after_stamp();
    if (line.starts_with('{') || line == "[" || line.starts_with("[{")) {
      read_json(log, line);
      continue;
    }
    if (!is_pair(line) && has_digit(line) && line.find('%') == std::string_view::npos) continue;
    Words fields = fields_in(line);
    if (!has_digit(line) &&
        (std::ranges::any_of(fields, is_heading_of_usage) ||
         std::ranges::any_of(fields, is_heading_of_share)) &&
        !line.ends_with("--")) {
      headings = std::move(fields);
      const std::size_t found = whole->find_first_of(",;\t|");
      delimiter = found != std::string_view::npos ? (*whole)[found] : ',';
      delimited_headings = cells_between(*whole, delimiter);
      log.pass();
      continue;
    }
    if (!is_pair(line) && (!has_digit(line) || std::ranges::any_of(headings, is_heading_of_usage))) continue;
    if (const auto row =
            delimited_headings.size() > 1 ? cells_between(*whole, delimiter) : std::vector<std::string>();
        !row.empty() && row.size() == delimited_headings.size()) {
      if (lowercase(delimited_headings[0]) == "name") log.set_stamp(std::nullopt);
      add_container(
          log,
          word_under_each({delimited_headings.begin(), delimited_headings.end()}, {row.begin(), row.end()}),
          name_among(fields));
      continue;
    }
    // The header may have a heading for the time, and a container's name may pass for one.
    if (log.has_stamp() && fields.size() + 1 == headings.size()) {
      fields = fields_in(*whole);
      if (is_one_of(lowercase(headings[0]), "name id container")) log.set_stamp(std::nullopt);
    }
    const auto place_of_usage = std::ranges::find_if(headings, is_heading_of_usage) - headings.begin();
    const bool fits = fields.size() == headings.size() &&
                      (place_of_usage == std::ssize(fields) || is_pair(fields[place_of_usage]));
    add_container(log, word_under_each(fits ? headings : Words(fields.size()), fields), name_among(fields));
  }
}

}  // namespace

const LogFormat docker_stats_log{"docker stats", is_line_of_docker, read_docker_stats};

}  // namespace heapsoak::series
