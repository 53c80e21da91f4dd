#include "analysis/bisect/diff_excerpt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "analysis/frames.hpp"
#include "base/files.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"

namespace heapsoak::bisect {
namespace {

constexpr std::size_t most_diff_lines = 60;
constexpr std::size_t longest_diff_line = 200;
constexpr std::size_t lines_around_a_change = 2;

struct Hunk {
  std::string file;
  std::int64_t first = 0;  // these two are lines of the new file
  std::int64_t last = 0;
  std::vector<std::string> lines;
};

std::vector<Hunk> hunks_in(std::string_view diff) {
  std::vector<Hunk> hunks;
  std::string file;
  bool is_in_hunk = false;
  for (std::string& line : split(diff, '\n')) {
    if (line.starts_with("diff ") || line.starts_with("Submodule ")) is_in_hunk = false;
    if (line.starts_with("@@ ")) {
      const std::int64_t first = std::atoll(&line[line.find('+') + 1]);
      hunks.push_back({file, first, first - 1});
      is_in_hunk = true;
    } else if (!is_in_hunk && (line.starts_with("--- a/") || line.starts_with("+++ b/"))) {
      file = trim(line.substr(std::string_view("+++ b/").size()));
    } else if (is_in_hunk && !line.empty() && line.front() != '\\') {
      if (line.front() != '-') ++hunks.back().last;
      hunks.back().lines.push_back(std::move(line));
    }
  }
  return hunks;
}

// Without debug information only its name tells, at the start of a definition.
bool defines(const Hunk& hunk, std::string_view function) {
  function = function.substr(0, function.find('('));
  const std::string opening = fmt::format("{}(", function.substr(function.rfind(':') + 1));
  return opening.size() > 1 && std::ranges::any_of(hunk.lines, [&](const std::string& line) {
           return line.size() > 1 && line[1] != ' ' && line[1] != '\t' &&
                  line.find(opening) != std::string::npos;
         });
}

bool touches(const Hunk& hunk, std::string_view frame) {
  std::string_view place = frame.substr(start_of_place(frame));
  if (place.starts_with('(')) place = place.substr(1, place.size() - 2);
  const std::size_t colon = place.rfind(':');
  std::int64_t line = 0;
  if (colon != std::string_view::npos)
    std::from_chars(place.data() + colon + 1, place.data() + place.size(), line);
  if (line == 0) return defines(hunk, function_of(frame));
  return fs::path(place.substr(0, colon)).filename() == fs::path(hunk.file).filename() &&
         line >= hunk.first && line <= hunk.last;
}

void add_changes(const Hunk& hunk, std::vector<std::string>& shown) {
  std::int64_t number = hunk.first;
  bool follows = false;
  for (std::size_t index = 0; index < hunk.lines.size() && shown.size() <= most_diff_lines; ++index) {
    bool is_near = false;
    for (std::size_t other = index - std::min(index, lines_around_a_change);
         other <= index + lines_around_a_change && other < hunk.lines.size(); ++other)
      is_near = is_near || hunk.lines[other].front() != ' ';
    std::string_view line = std::string_view(hunk.lines[index]).substr(0, longest_diff_line);
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (is_near && !follows) shown.push_back(fmt::format("@@ {}:{}", hunk.file, number));
    if (is_near) shown.push_back(mask_secrets(line));
    follows = is_near;
    if (!line.starts_with('-')) ++number;
  }
}

}  // namespace

DiffExcerpt excerpt_of(std::string_view diff, const std::vector<std::string>& frames) {
  const std::vector<Hunk> hunks = hunks_in(diff);
  std::vector<const Hunk*> chosen;
  for (const std::string& frame : frames) {
    for (const Hunk& hunk : hunks) {
      if (touches(hunk, frame) && std::ranges::count(chosen, &hunk) == 0) chosen.push_back(&hunk);
    }
  }
  std::vector<std::string> shown;
  for (const Hunk* hunk : chosen) add_changes(*hunk, shown);
  for (const Hunk& hunk : hunks) {
    if (chosen.empty()) add_changes(hunk, shown);
  }
  if (shown.size() > most_diff_lines) {
    shown.resize(most_diff_lines);
    shown.back() = "...";
  }
  return {printable(join(shown, "\n")), !chosen.empty()};
}

}  // namespace heapsoak::bisect
