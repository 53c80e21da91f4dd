#include <fmt/core.h>

#include "export/compare/reports.hpp"
#include "export/compare/wording.hpp"
#include "export/page_files.hpp"
#include "export/page_parts.hpp"
#include "export/template_values.hpp"

// Fills page/compare.mustache, which escapes every value.
namespace heapsoak::compare {
namespace {

using template_values::List;
using template_values::Object;
using template_values::text;
using template_values::texts;

Object sheet_view(const Sheet& sheet, std::string_view title, std::string_view caption = "") {
  return page_parts::sheet_view(sheet.rows, sheet.alignment, title, caption);
}

// Bars start at zero, and the scale ends at the longest, with its interval unless that is very wide.
List bar_views(const Table& table) {
  double scale = 0;
  for (const Row& row : table.rows) {
    if (row.time) scale = std::max(scale, std::min(row.time->high, 1.5 * row.time->value));
  }
  const auto place = [&](double seconds) {
    return fmt::format("{:.2f}", std::min(100.0, seconds / scale * 100));
  };
  List groups;
  for (const Variant& variant : table.variants) {
    List bars;
    for (const Row* row : variant.rows) {
      const bool recommended =
          std::ranges::find(table.advice, row, &Advice::recommends) != table.advice.end();
      const char* tone = !row->may_be_recommended() ? "unfit"
                         : recommended              ? "recommended"
                         : row->baseline == row     ? "baseline"
                                                    : "other";
      Object bar{{"allocator", text(row->allocator())},
                 {"tone", tone},
                 {"timed", row->time.has_value()},
                 {"time", time_text(row->time)},
                 {"against", text(row->time ? against_baseline(*row) : "")},
                 {"remark", text(recommended && remark_on(*row).empty() ? "recommended" : remark_on(*row))}};
      if (row->time) {
        bar.insert({{"length", place(row->time->value)},
                    {"low", place(row->time->low)},
                    {"high", place(row->time->high)},
                    {"interval", interval_text(row->time)}});
      }
      bars.emplace_back(bar);
    }
    groups.emplace_back(Object{{"workload", text(variant.workload().name)},
                               {"is_wasm", variant.workload().has_linear_memory()},
                               {"bars", bars}});
  }
  return groups;
}

Object table_view(const Table& table) {
  List sheets{sheet_view(times_sheet(table, false), "Time and memory")};
  if (const Sheet counts = counts_sheet(table); !counts.rows.empty())
    sheets.emplace_back(sheet_view(counts, "Allocations"));
  if (!table.crossings.empty())
    sheets.emplace_back(sheet_view(crossings_sheet(table), "Wasm over native", crossings_caption(table)));
  List advice;
  for (const Advice& each : table.advice) advice.push_back(text(each.message));
  return {{"name", text(table.name)},
          {"method", text(method_of(table))},
          {"advice", advice},
          {"groups", bar_views(table)},
          {"sheets", sheets},
          {"budgets", text(suggested_budgets(table))},
          {"average", table.is_by_mean() ? "Mean" : "Median"}};
}

}  // namespace

std::string render_html(const CompareResult& result) {
  List tables;
  for (const Table& table : result.tables) tables.emplace_back(table_view(table));
  for (const CommandTable& table : result.commands) {
    tables.emplace_back(Object{{"name", text(table.name)},
                               {"method", text(method_of(table))},
                               {"advice", texts({table.advice.message})},
                               {"sheets", List{sheet_view(command_sheet(table), "Time and memory")}}});
  }
  return page_parts::render_page(page_files::compare_template,
                                 {{"command", "compare"},
                                  {"heading", text(name_of(result.run.verdict))},
                                  {"summary", text(wording::tally(result.run) + ".")},
                                  {"remark", "A comparison judges no trends."},
                                  {"tables", tables}},
                                 result.run, true);
}

}  // namespace heapsoak::compare
