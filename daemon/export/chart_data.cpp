#include "export/chart_data.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/measures.hpp"
#include "analysis/memory/chart_points.hpp"
#include "export/gate/baseline_table.hpp"
#include "export/wording.hpp"
#include "record/sample_columns.hpp"

namespace heapsoak {
namespace {

using Json = nlohmann::ordered_json;

// Each known value less the known one before it, which takes far fewer digits.
template <typename Item, typename Read>
Json steps(const std::vector<Item>& items, Read read) {
  Json column = Json::array();
  std::int64_t before = 0;
  for (const Item& item : items) {
    const Figure value = read(item);
    column.push_back(value ? Json(*value - std::exchange(before, *value)) : Json());
  }
  return column;
}

// Whole numbers, or four significant digits of a smaller one.
Json rounded(double value) {
  if (value >= 1000 || value <= 0) return std::llround(value);
  const double scale = std::pow(10, 3 - std::floor(std::log10(value)));
  return std::round(value * scale) / scale;
}

template <typename Item, typename Read>
Json scaled(const std::vector<Item>& items, double scale, Read read) {
  Json column = Json::array();
  for (const Item& item : items) {
    const std::optional<double> value = read(item);
    column.push_back(value ? rounded(*value * scale) : Json());
  }
  return column;
}

// The ends are left out wherever they equal the mean.
template <typename Item, typename Read>
Json spreads(const std::vector<Item>& items, double scale, Read read) {
  const auto end = [&](double Spread::*member) {
    return scaled(items, scale, [&](const Item& item) {
      const Spread spread = read(item);
      return spread.low < spread.high ? std::optional(spread.*member) : std::nullopt;
    });
  };
  return {{"mean", scaled(items, scale, [&](const Item& item) { return read(item).mean(); })},
          {"low", end(&Spread::low)},
          {"high", end(&Spread::high)}};
}

template <typename Item, typename Read>
Json extents(const std::vector<Item>& items, Read read) {
  return {{"low", steps(items, [&](const Item& item) { return read(item).low; })},
          {"high", steps(items, [&](const Item& item) { return read(item).high; })}};
}

Json live_json(const CellRecord& cell) {
  const std::vector<SampleStretch> points = live_chart_points_of(cell, most_chart_points);
  Json json = extents(points, [](const SampleStretch& point) { return point.live; });
  json["calls"] = steps(points, [](const SampleStretch& point) { return point.age; });
  return json;
}

// By their columns' names. One that never changes takes a single number, and one that is unknown none.
Json others_json(const std::vector<ChartPoint>& points) {
  Json json = Json::object();
  for (std::size_t index = 0; index < charted_figures.size(); ++index) {
    const auto read = [&](const ChartPoint& point) { return point.stretch.charted.at(index); };
    std::set<std::int64_t> values;
    for (const ChartPoint& point : points) {
      if (read(point)) values.insert(*read(point));
    }
    const char* name = charted_figures.at(index).name;
    if (!values.empty()) json[name] = values.size() == 1 ? Json(*values.begin()) : steps(points, read);
  }
  return json;
}

Json course_json(const CellRecord& cell, double nanoseconds_per_tick) {
  const std::vector<ChartPoint> points = chart_points_of(cell, most_chart_points);
  const auto times = [&](Figure SampleStretch::*member) {
    return scaled(points, nanoseconds_per_tick,
                  [&](const ChartPoint& point) { return (point.stretch.*member).number(); });
  };
  const auto part = [&](Figure ResidentAccountParts::*member) {
    return steps(points, [&](const ChartPoint& point) { return point.account.*member; });
  };
  return {
      {"calls", steps(points, [](const ChartPoint& point) { return point.stretch.age; })},
      {"microseconds", steps(points, [](const ChartPoint& point) { return point.stretch.time_ns / 1000; })},
      {"call", spreads(points, nanoseconds_per_tick,
                       [](const ChartPoint& point) { return point.stretch.call_ticks; })},
      {"p99", times(&SampleStretch::p99_ticks)},
      {"slowest", times(&SampleStretch::slowest_ticks)},
      {"resident", extents(points, [](const ChartPoint& point) { return point.stretch.resident; })},
      {"peak", steps(points, [](const ChartPoint& point) { return point.stretch.peak_resident; })},
      {"touched", cell.workload.has_linear_memory()
                      ? steps(points, [](const ChartPoint& point) { return point.stretch.touched; })
                      : Json()},
      {"others", others_json(points)},
      {"held", part(&ResidentAccountParts::held)},
      {"heldLive", part(&ResidentAccountParts::live)},
      {"outside", part(&ResidentAccountParts::outside)},
      {"harness", part(&ResidentAccountParts::harness)}};
}

Json comparisons_json(const ProcessRecord& process) {
  const std::vector<RatioStretch> points = process.ratio_timeline.outline(most_chart_points);
  return {{"calls", steps(points, [](const RatioStretch& point) { return point.age; })},
          {"microseconds", steps(points, [](const RatioStretch& point) { return point.time_ns / 1000; })},
          {"ratio", spreads(points, 1, [](const RatioStretch& point) { return point.ratio; })}};
}

Json lines_json(const FittedLines& lines) {
  Json json = Json::object();
  for (const auto& [name, line] : {std::pair{"resident", lines.resident},
                                   {"live", lines.live},
                                   {"held", lines.held},
                                   {"outside", lines.outside},
                                   {"slowdown", lines.slowdown}}) {
    if (!line) continue;
    json[name] = {{"from", line->from.time},
                  {"to", line->to.time},
                  {"start", line->from.value},
                  {"slope", line->slope()},
                  {"clear", line->clear}};
  }
  return json;
}

Json size_bars_json(const CellRecord& cell) {
  if (cell.workload.traits.is_read_from_outside) return nullptr;
  if (cell.counting == nullptr || !cell.counting->state.counts) return nullptr;
  Json classes = Json::array();
  for (std::size_t index = 0; index < size_class_count; ++index) {
    const std::uint64_t count = cell.counting->state.counts->sizes[index];
    if (count == 0) continue;
    classes.push_back(
        {{"limit", size_class_limit(index)}, {"open", index + 1 == size_class_count}, {"count", count}});
  }
  return classes;
}

Json cell_charts_json(const CellResult& cell) {
  const double nanoseconds_per_tick = cell.record.run.clock.seconds_per_tick * 1e9;
  Json latency = Json::array();
  for (const BucketCount& entry : steady_latency(cell.record.process, cell.measures.warm_up_calls).buckets) {
    latency.push_back({rounded(bucket_middle(entry.bucket) * nanoseconds_per_tick), entry.count});
  }
  Json forecast = Json::array();
  for (const SizeForecast& size : cell.largest_forecast())
    forecast.push_back({rounded(size.seconds), rounded(size.low), rounded(size.likely), rounded(size.high)});
  Json reloads = Json::array();
  for (const ReloadMark& mark : cell.record.process.state.reloads.marks)
    reloads.push_back({{"calls", mark.calls}, {"newBuild", mark.new_build}});
  return {{"allocator", wording::name(cell.record.allocator.name)},
          {"allocatorIndex", wording::colour_of(*cell.record.run.plan, cell.record.allocator.name)},
          {"hasCalls", cell.record.workload.has_calls()},
          {"memoryLimit", memory_limit_of(cell.record)},
          {"warmUpCalls", cell.measures.warm_up_calls},
          {"reloads", reloads},
          {"nights", nights_json(cell)},
          {"course", course_json(cell.record, nanoseconds_per_tick)},
          {"live", live_json(cell.record)},
          {"comparisons", comparisons_json(cell.record.process)},
          {"lines", lines_json(cell.trends ? cell.trends->lines : FittedLines{})},
          {"forecast", forecast},
          {"latency", latency},
          {"sizes", size_bars_json(cell.record)}};
}

}  // namespace

std::string chart_data(const RunResult& result) {
  // Cell by cell, since a tree of the whole run would be the daemon's largest allocation.
  std::string text = "[";
  for (const CellResult& cell : result.cells) {
    if (&cell != &result.cells.front()) text += ",\n";
    for (const char letter : cell_charts_json(cell).dump()) {
      if (letter == '<') {
        text += "\\u003c";
      } else {
        text += letter;
      }
    }
  }
  return text + "]";
}

}  // namespace heapsoak
