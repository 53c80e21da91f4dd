#include "series/logs/formats.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "series/left_out.hpp"

namespace heapsoak::series {
namespace {

// In the order in which they read: those whose rows could be another's come last.
std::vector<const LogFormat*> formats_in(std::string_view text) {
  const std::array all{&pidstat_log, &sar_log,          &top_log,         &vmstat_log, &free_log,
                       &pmap_log,    &docker_stats_log, &kubectl_top_log, &vmrss_log,  &meminfo_log,
                       &mprof_log,   &psrecord_log,     &smem_log,        &ps_log};
  const std::string start = as_shown(text.substr(0, 1 << 16));
  std::set<const LogFormat*> found;
  std::size_t dates = 0;
  std::size_t lone_numbers = 0;
  std::size_t others = 0;
  bool begins_with_stamp = false;
  bool has_clocks = false;
  for (Lines lines(start); const auto line = lines.next();) {
    if (line->empty()) continue;
    const StampedLine split = split_stamp(*line);
    if (dates + lone_numbers + others == 0) begins_with_stamp = split.time.has_value();
    const bool is_date = (split.rest.empty() && !(has_clocks && is_digits(*line))) || looks_like_date(*line);
    has_clocks = has_clocks || (is_date && !is_digits(*line));
    ++(is_date ? dates : lone_number_log.is_its_line(*line, dates) ? lone_numbers : others);
    for (const LogFormat* format : all) {
      if (!found.contains(format) &&
          (format->is_its_line(*line, dates) ||
           (split.time && format->is_its_line(split.rest, begins_with_stamp ? 1 : 0))))
        found.insert(format);
    }
  }
  if (found.empty() && dates > 1 && lone_numbers > others && 2 * lone_numbers >= dates)
    return {&lone_number_log};
  std::vector<const LogFormat*> formats;
  std::ranges::copy_if(all, std::back_inserter(formats), [&](auto each) { return found.contains(each); });
  return formats;
}

// A line with a number, of which no reader has made anything, may be what the user wants judged.
void account_for_lines(std::string_view text, const std::vector<LineUse>& uses,
                       std::vector<std::string>& notes) {
  LeftOut left_out;
  for (Lines lines(text); const auto line = lines.next();) {
    const LineUse use = uses[lines.number()];
    if (use == LineUse::row || use == LineUse::passed || !has_digit(*line)) continue;
    if (use != LineUse::timeless && looks_like_date(*line)) continue;
    if (use == LineUse::misfit)
      fail("line {} does not fit the columns of its header: {}", lines.number(), excerpt(*line));
    left_out.add(lines.number(), *line);
  }
  left_out.refuse_if_most(std::ranges::count(uses, LineUse::row),
                          fmt::format("each needs a time and its tool's header, and {}", advice_on_language));
  if (left_out.count() > 0) notes.push_back("left out " + left_out.describe("with no time or no known form"));
}

[[noreturn]] void refuse_rowless(const std::vector<const LogFormat*>& formats) {
  fail(
      "this is a log of {}, but no line has both a time and a size. In a loop, print `date` before each look, "
      "keep the header, and give vmstat its flag -t; {}",
      formats.front()->name, advice_on_language);
}

}  // namespace

std::vector<LogTable> tables_of_logs(std::string_view text, const CsvOptions& options,
                                     std::vector<std::string>& notes) {
  const std::vector<const LogFormat*> formats = formats_in(text);
  if (formats.empty()) return {};
  const std::string shown = as_shown(text);
  std::vector<LineUse> uses;
  std::vector<LogTable> tables;
  std::vector<std::string> headings;
  for (const LogFormat* format : formats) {
    ToolLog log(shown, options.values, uses);
    format->read(log);
    if (!log.has_rows()) continue;
    const std::vector<std::string> own(log.headings().begin(), log.headings().end());
    headings.insert(headings.end(), own.begin(), own.end());
    if (log.columns().empty() && options.values.empty()) {
      fail("this log of {} has no column of resident memory; log that too, or choose one of {} with --value",
           format->name, join(own, ", "));
    }
    if (log.columns().empty()) continue;
    tables.push_back({Grid(log.table(), '\t', 0), log.options(options)});
    const bool is_summed = format->is_of_machine && options.values.empty();
    if (is_summed) {
      tables.back().options.values.clear();
      tables.back().options.groups->clear();
    }
    notes.push_back(fmt::format("read it as a log of {}{}; --value chooses other columns", format->name,
                                is_summed ? "" : ", judging " + join(log.columns(), ", ")));
    notes.insert(notes.end(), log.notes.begin(), log.notes.end());
  }
  if (headings.empty()) refuse_rowless(formats);
  for (const std::string& name : options.values) {
    if (std::ranges::count(headings, lowercase(name), lowercase) == 0)
      fail("--value: there is no column '{}'; {}", name, suggest(name, headings));
  }
  account_for_lines(shown, uses, notes);
  return tables;
}

}  // namespace heapsoak::series
