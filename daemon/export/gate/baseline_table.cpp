#include "export/gate/baseline_table.hpp"

#include <fmt/core.h>

#include "analysis/gate/profile.hpp"
#include "base/text.hpp"

namespace heapsoak {

using json_values::Json;
using json_values::known;

doc::Sheet baseline_table(const RunResult& result) {
  const auto show = [](const std::optional<Change>& change, std::string (*format)(double)) {
    if (!change) return std::string("-");
    const std::string before = format(change->before);
    const std::string now = format(change->now);
    return before == now ? now : fmt::format("{} -> {}", before, now);
  };
  doc::Sheet sheet{
      {{"workload", "allocator", "worse in", "allocs/call", "bytes/call", "own memory", "time", "baseline"}},
      "lllrrrrl"};
  for (const CellResult& cell : result.cells) {
    if (!cell.baseline) continue;
    const BaselineComparison& seen = *cell.baseline;
    std::vector<std::string> worse;
    std::string memory = show(seen.resident_bytes, format_bytes);
    for (const Finding& finding : cell.findings) {
      if (finding.kind != FindingKind::regression || finding.allowed) continue;
      worse.push_back(finding.measure);
      if (finding.measure == "peak_resident" && finding.baseline_value && finding.value)
        memory = show(Change{*finding.baseline_value, *finding.value}, format_bytes);
    }
    if (!worse.empty()) sheet.failed.insert(sheet.rows.size());
    // Of a command only the program is known, and not the scripts that it reads.
    const bool is_same_build = seen.changes.empty() && cell.record.workload.has_calls();
    sheet.rows.push_back({cell.record.workload.name, cell.record.allocator.name, join(worse, ", "),
                          show(seen.allocations_per_call, format_number),
                          show(seen.bytes_per_call, format_bytes), memory,
                          seen.time_ratio ? fmt::format("{:.2f}x", *seen.time_ratio)
                          : is_same_build ? "same build"
                                          : "-",
                          seen.run});
  }
  return sheet;
}

Json baseline_json(const CellResult& cell) {
  if (!cell.baseline) return nullptr;
  const auto both = [](const std::optional<Change>& change) {
    return change ? Json{{"baseline", change->before}, {"value", change->now}} : Json();
  };
  const BaselineComparison& seen = *cell.baseline;
  return {{"run", seen.run},
          {"commit", json_values::commit_json(gate::references_of(cell.record).front().commit)},
          {"changes", seen.changes},
          {"not_compared", seen.left_out},
          {"allocations_per_call", both(seen.allocations_per_call)},
          {"bytes_per_call", both(seen.bytes_per_call)},
          {"live_blocks_per_call", both(seen.live_blocks_per_call)},
          {"live_bytes_per_call", both(seen.live_bytes_per_call)},
          {"resident_bytes", both(seen.resident_bytes)},
          {"time_ratio", known(seen.time_ratio)}};
}

Json nights_json(const CellResult& cell) {
  const RunRecord& run = cell.record.run;
  if (!run.gate || run.gate->nights.empty()) return nullptr;
  Json nights = Json::array();
  const auto* own = gate::find_cell(run.gate->cells, cell.record.workload.name, cell.record.allocator.name);
  const auto add = [&](const std::string& started_at, std::string_view verdict,
                       const gate::NightPoint& point) {
    nights.push_back({{"startedAt", started_at},
                      {"verdict", verdict},
                      {"isBaseline", own != nullptr && std::ranges::count(own->references, started_at,
                                                                          &gate::Reference::started_at) > 0},
                      {"allocations", known(point.allocations_per_call)},
                      {"bytes", known(point.bytes_per_call)},
                      {"resident", known(point.resident_bytes)},
                      {"median", point.median_seconds ? Json(*point.median_seconds * 1e9) : Json()},
                      {"ratio", known(point.time_ratio)}});
  };
  for (const gate::Night& night : run.gate->nights) {
    if (const auto* point =
            gate::find_cell(night.cells, cell.record.workload.name, cell.record.allocator.name))
      add(night.started_at, night.verdict, *point);
  }
  add(run.started_at, "this run", gate::point_of(cell));
  return nights;
}

}  // namespace heapsoak
