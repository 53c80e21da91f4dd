#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "analysis/kinds/wasm.hpp"
#include "base/text.hpp"
#include "export/compare/budgets.hpp"
#include "export/findings/sections.hpp"
#include "export/reports.hpp"
#include "export/tune/wording.hpp"

namespace heapsoak::compare {
namespace {

using doc::Sheet;
using wording::number;
using wording::seconds;

constexpr const char* unknown = "-";

std::string size_text(std::optional<double> bytes) { return bytes ? format_bytes(*bytes) : unknown; }

std::string fine_share(std::optional<double> share) {
  return share && *share < 0.005 ? "under 1%" : wording::share(share);
}

// A difference inside the noise has no figure, but its interval shows how much the noise could hide.
std::string ratio_text(const Ratio& ratio) {
  const auto digits = [](double value) {
    return value < 0.1 ? fmt::format("{:#.2g}", value) : fmt::format("{:.{}f}", value, value < 9.995 ? 2 : 0);
  };
  return fmt::format("{} ({} to {})",
                     ratio.difference != Difference::none   ? digits(ratio.value)
                     : ratio.answer == paired::Answer::same ? "no difference"
                                                            : "not known",
                     digits(ratio.low), digits(ratio.high));
}

std::string growth_text(const Row& row) {
  if (!row.wasm)
    return row.warm_up_page_faults ? format_count(std::llround(*row.warm_up_page_faults), "fault") : unknown;
  if (!row.wasm->growth_steps) return unknown;
  if (*row.wasm->growth_steps == 0) return "none";
  return fmt::format("{}, {}", format_count(std::llround(*row.wasm->growth_steps), "step"),
                     seconds(row.wasm->growth_seconds));
}

// The size classes that hold the middle allocation, the 90th in a hundred, and the largest.
std::string sizes_text(const CellResult& cell) {
  const SizeCounts sizes = cell.record.process.state.counts.value_or(Counts{}).sizes;
  const auto total = static_cast<double>(std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0}));
  std::vector<std::string> parts;
  double seen = 0;
  double next_share = 0.5;
  for (std::size_t index = 0; index < sizes.size() && seen < total; ++index) {
    seen += static_cast<double>(sizes[index]);
    if (seen < next_share * total) continue;
    const std::string limit = index + 1 < sizes.size()
                                  ? "up to " + format_bytes(static_cast<double>(size_class_limit(index)))
                                  : "of any size";
    parts.push_back(seen == total ? "all " + limit
                                  : fmt::format("{:.0f}% {}", std::floor(seen / total * 100), limit));
    next_share = seen < 0.9 * total ? 0.9 : 1;
  }
  return parts.empty() ? unknown : join(parts, ", ");
}

std::string allocator_share_text(const Variant& variant) {
  if (variant.better_allocator != nullptr) {
    return fmt::format("at least {:.0f}%, by {}", *variant.least_allocator_share * 100,
                       wording::name(variant.better_allocator->allocator()));
  }
  return std::ranges::count_if(variant.rows, &Row::works) > 1 ? "none proved" : unknown;
}

std::string time_text(const std::optional<Estimate>& time) {
  return time ? format_seconds(time->value) : unknown;
}

std::string interval_text(const std::optional<Estimate>& time) {
  if (!time) return unknown;
  const std::vector<std::string> low = split(format_seconds(time->low), ' ');
  const std::vector<std::string> high = split(format_seconds(time->high), ' ');
  if (low.back() == high.back()) return fmt::format("{} to {}", low.front(), high.front());
  return fmt::format("{} to {}", join(low, " "), join(high, " "));
}

std::string against_baseline(const Row& row) {
  if (row.baseline == &row) return "baseline";
  if (!row.against_baseline) return unknown;
  return ratio_text(*row.against_baseline);
}

bool is_recommended(const Table& table, const Row& row) {
  return std::ranges::count(table.advice, &row, &Advice::recommends) > 0;
}

std::string remark_on(const Table& table, const Row& row) {
  const std::string labels = wording::labels(*row.cell);
  if (!row.growing.empty()) return labels.empty() ? "still growing" : labels + ", still growing";
  return labels.empty() && is_recommended(table, row) ? "recommended" : labels;
}

Sheet times_sheet(const Table& table) {
  Sheet sheet{{{"workload", "allocator", table.is_by_mean() ? "mean" : "median", "95% interval", "",
                "against baseline", ""}},
              "llrrbll"};
  // Bars start at zero, and the scale ends at the longest, with its interval unless that is very wide.
  double scale = 0;
  for (const Row& row : table.rows) {
    if (row.time) scale = std::max(scale, std::min(row.time->high, 1.5 * row.time->value));
  }
  for (const Row& row : table.rows) {
    if (row.time)
      sheet.bars[sheet.rows.size()] = {row.time->value / scale, row.time->low / scale,
                                       std::min(1.0, row.time->high / scale),
                                       wording::colour_of(*row.cell->record.run.plan, row.allocator())};
    if (!row.may_be_recommended()) sheet.failed.insert(sheet.rows.size());
    sheet.rows.push_back({row.workload().name, row.allocator(), time_text(row.time), interval_text(row.time),
                          "", against_baseline(row), remark_on(table, row)});
  }
  return sheet;
}

Sheet costs_sheet(const Table& table) {
  Sheet sheet{
      {{"workload", "allocator", "first call", "growth", "high water", "module", "gzipped", "boundary"}},
      "llrrrrrr"};
  for (const Row& row : table.rows) {
    const WasmCosts wasm = row.wasm.value_or(WasmCosts{});
    sheet.rows.push_back({row.workload().name, row.allocator(), time_text(row.first_call), growth_text(row),
                          size_text(row.high_water_bytes), size_text(wasm.module_bytes),
                          size_text(wasm.module_gzip_bytes), fine_share(wasm.boundary_share)});
  }
  return doc::tidied(sheet).alignment.size() > 2 ? sheet : Sheet{};
}

Sheet counts_sheet(const Table& table) {
  Sheet sheet{{{"workload", "allocs/call", "by the glue", "bytes/call", "sizes", "allocator's share"}},
              "lrrrll"};
  for (const Variant& variant : table.variants) {
    const Measures& measures = variant.cell().measures;
    const Row* row = variant.first_working;
    const bool has_glue = row != nullptr && heapsoak::has_glue(variant.workload());
    sheet.rows.push_back({wording::name(variant.workload().name), number(measures.allocations_per_call),
                          has_glue ? number(row->wasm->boundary_allocations_per_call) : unknown,
                          size_text(measures.bytes_per_call), sizes_text(variant.cell()),
                          allocator_share_text(variant)});
  }
  return doc::tidied(sheet).alignment.size() > 1 ? sheet : Sheet{};
}

Sheet crossings_sheet(const Table& table) {
  std::vector<std::string> natives;
  for (const Crossing& crossing : table.crossings) {
    if (std::ranges::find(natives, crossing.native->allocator()) == natives.end())
      natives.push_back(crossing.native->allocator());
  }
  Sheet sheet{{{"Wasm", "over native"}}, std::string(2 + natives.size(), 'l')};
  for (const std::string& name : natives) sheet.rows.front().push_back("on " + wording::name(name));
  const auto enter = [&](const Crossing& crossing, const std::string& suffix) {
    const std::string name = wording::name(crossing.wasm->name()) + suffix;
    auto row = std::ranges::find(sheet.rows, name, [](const auto& fields) { return fields.front(); });
    if (row == sheet.rows.end()) {
      row = sheet.rows.insert(row, {name, wording::name(crossing.native->workload().name)});
      row->resize(sheet.alignment.size(), unknown);
    }
    row->at(2 + (std::ranges::find(natives, crossing.native->allocator()) - natives.begin())) =
        ratio_text(crossing.ratio);
  };
  for (const Crossing& crossing : table.crossings) enter(crossing, "");
  for (const Crossing& crossing : table.crossings) {
    if (crossing.control != nullptr) enter(*crossing.control, " (control)");
  }
  return sheet;
}

Sheet command_sheet(const CommandTable& table) {
  Sheet sheet{{{"allocator", "wall time", "against baseline", "CPU", "against baseline", "resident",
                "high water", ""}},
              "lrlrlrrl"};
  for (const CommandRow& row : table.rows) {
    const tune::Figures figures = row.figures.value_or(tune::Figures{});
    const auto against = [&](const std::optional<Estimate>& time, const std::optional<Ratio>& ratio) {
      return ratio ? ratio_text(*ratio) : time && &row == &table.rows.front() ? "baseline" : unknown;
    };
    sheet.rows.push_back({wording::name(row.allocator), time_text(figures.wall_seconds),
                          against(figures.wall_seconds, row.wall_ratio), time_text(figures.cpu_seconds),
                          against(figures.cpu_seconds, row.cpu_ratio),
                          row.figures ? format_bytes(figures.resident_bytes.value) : unknown,
                          size_text(figures.peak_resident_bytes), wording::name(row.failure)});
  }
  return sheet;
}

std::string method_of(const CommandTable& table) {
  const std::optional<tune::Figures>& first = table.rows.front().figures;
  if (!first) return "Nothing was timed.";
  return fmt::format("It ran {} under each allocator, without the probe, for {} each.",
                     format_count(first->runs, "time"), tune::length_text(table.unit, table.length));
}

std::string crossings_caption(const Table& table) {
  const Crossing& first = table.crossings.front();
  if (first.control != nullptr)
    return "The control allocates nothing, so its ratio is the cost of Wasm alone.";
  if (first.native->cell->measures.allocations_per_call == 0)
    return "It allocates nothing, so this is the cost of Wasm alone.";
  return "For a control, add work that allocates nothing, such as `builtin: compute`, with its Wasm build as a variant.";
}

std::string method_of(const Table& table) {
  std::size_t processes = 0;
  std::size_t rounds = 0;
  for (const Row& row : table.rows) {
    processes = std::max(processes, row.heats->size());
    if (!row.heats->empty()) rounds = std::max(rounds, row.heats->front().turns.size());
  }
  if (processes == 0) return "Nothing was timed.";
  std::string text = fmt::format("Each cell was timed in {} fresh process{}, for {} each.", processes,
                                 processes == 1 ? "" : "es", format_count(rounds, "round"));
  std::int64_t agreed = 0;
  for (const Variant& variant : table.variants) {
    if (variant.checksums_agreed > 0 && (agreed == 0 || variant.checksums_agreed < agreed))
      agreed = variant.checksums_agreed;
  }
  if (agreed > 0 && std::ranges::none_of(table.rows, &Row::failed))
    text += fmt::format(" Checksums agree on {}.", format_count(agreed, "call"));
  return text;
}

std::string suggested_budgets(const Table& table) {
  std::string text;
  for (const Variant& variant : table.variants) {
    const auto is_chosen = [&](const Row* row) {
      return row->baseline == row || is_recommended(table, *row);
    };
    if (!variant.budget || std::ranges::none_of(variant.rows, is_chosen)) continue;
    text += fmt::format("# {}, in runs of {} or more\n{}\n", wording::name(variant.workload().name),
                        format_count(variant.budget->from_calls, "call"), budget_line(*variant.budget));
  }
  return std::string(trim(text));
}

doc::Section chapter_of(const Table& table) {
  doc::Blocks blocks{times_sheet(table), costs_sheet(table), counts_sheet(table)};
  if (!table.crossings.empty())
    blocks.insert(blocks.end(), {crossings_sheet(table), doc::Sentence{crossings_caption(table), true}});
  doc::Items advice;
  for (const Advice& each : table.advice) advice.lines.push_back(each.message);
  blocks.emplace_back(doc::Section{.title = "Advice", .style = "advice", .blocks = {advice}});
  if (const std::string budgets = suggested_budgets(table); !budgets.empty())
    blocks.emplace_back(doc::Verbatim{"A budget to paste into the workload", budgets, true});
  return {.form = doc::Form::chapter, .title = table.name, .remark = method_of(table), .blocks = blocks};
}

doc::Section chapter_of(const CommandTable& table) {
  const doc::Section advice{
      .title = "Advice", .style = "advice", .blocks = {doc::Items{{table.advice.message}}}};
  return {.form = doc::Form::chapter,
          .title = table.name,
          .remark = method_of(table),
          .blocks = {command_sheet(table), advice}};
}

}  // namespace
}  // namespace heapsoak::compare

heapsoak::doc::Document heapsoak::document_of(const compare::CompareResult& result) {
  doc::Document document = doc::begin_document(result.run);
  document.remark = "A comparison judges no trends.";
  for (const compare::Table& table : result.tables) document.blocks.emplace_back(compare::chapter_of(table));
  for (const compare::CommandTable& table : result.commands)
    document.blocks.emplace_back(compare::chapter_of(table));
  doc::add_findings(result.run, document);
  doc::add_notes(result.run, document);
  return document;
}
