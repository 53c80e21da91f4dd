#include "analysis/compare/row.hpp"

#include <functional>

#include "analysis/compare/growth.hpp"
#include "analysis/kinds/wasm.hpp"
#include "analysis/measures.hpp"
#include "base/median.hpp"

namespace heapsoak::compare {
namespace {

using Reading = std::function<std::optional<double>(const HeatProcess&)>;

std::vector<double> readings_of(const Heats& heats, const Reading& read) {
  std::vector<double> readings;
  for (const HeatProcess& process : heats) {
    if (process.turns.empty()) continue;
    if (const std::optional<double> reading = read(process)) readings.push_back(*reading);
  }
  return readings;
}

std::optional<double> median_over(const Heats& heats, const Reading& read) {
  return median_of(readings_of(heats, read));
}

std::optional<Estimate> in_seconds(const std::optional<Estimate>& ticks, const CallClock& clock) {
  const double tick = clock.seconds_per_tick;
  return ticks ? std::optional(Estimate{ticks->value * tick, ticks->low * tick, ticks->high * tick})
               : std::nullopt;
}

std::optional<double> page_faults_of(const Sample& sample) {
  if (!sample.minor_faults) return std::nullopt;
  return static_cast<double>(*sample.minor_faults + sample.major_faults.value_or(0));
}

std::optional<double> steady_faults_per_call(const HeatProcess& process) {
  const std::optional<double> before = page_faults_of(process.warm.latest);
  const std::optional<double> after = page_faults_of(process.last.latest);
  if (!before || !after) return std::nullopt;
  return (*after - *before) / static_cast<double>(process.last.latest.calls() - process.warm.latest.calls());
}

WasmCosts measure_wasm_costs(const CellRecord& cell, const Heats& heats) {
  const auto figure = [&](Figure WasmFigures::*member, double scale = 1) {
    const std::optional<double> value = median_over(heats, [&](const HeatProcess& each) {
      return (each.last.wasm.value_or(WasmFigures{}).*member).number();
    });
    return value ? std::optional(*value * scale) : std::nullopt;
  };
  const auto measured = [&](std::optional<double> WasmMeasures::*member) {
    return median_over(heats, [&](const HeatProcess& each) {
      const ProcessRecord process{.state = each.last};
      const Measures measures{.latency = summarise_latency(each.steady_latency(), cell.run.clock)};
      return measure_wasm({cell.run, cell.workload, cell.allocator, process, cell.counting}, measures)
                 .value_or(WasmMeasures{}).*
             member;
    });
  };
  constexpr double nanosecond = 1e-9;
  return {.module_bytes = figure(&WasmFigures::module_bytes),
          .module_gzip_bytes = figure(&WasmFigures::module_gzip_bytes),
          .compile_seconds = figure(&WasmFigures::compile_ns, nanosecond),
          .instantiate_seconds = figure(&WasmFigures::instantiate_ns, nanosecond),
          .initial_memory_bytes = figure(&WasmFigures::initial_memory_bytes),
          .growth_steps = figure(&WasmFigures::growth_steps),
          .growth_seconds = figure(&WasmFigures::growth_ns, nanosecond),
          .boundary_seconds = measured(&WasmMeasures::boundary_seconds),
          .boundary_share = measured(&WasmMeasures::boundary_share),
          .boundary_allocations_per_call = measured(&WasmMeasures::boundary_allocations_per_call)};
}

}  // namespace

Row measure_row(const CellResult& cell, const Heats& heats) {
  const CallClock& clock = cell.record.run.clock;
  const Reading first_call = [](const HeatProcess& each) {
    return each.cold.latency.total_ticks > 0 ? each.cold.latency.mean() : std::nullopt;
  };
  // A trace is cut into calls anywhere, so only their sum means something.
  const Average average = cell.record.workload.makes_laps() ? Average::mean : Average::median;
  return {.cell = &cell,
          .heats = &heats,
          .median = in_seconds(time_of(heats), clock),
          .mean = in_seconds(time_of(heats, Average::mean), clock),
          .average = average,
          .time = in_seconds(time_of(heats, average), clock),
          .first_call = in_seconds(paired::estimate(readings_of(heats, first_call)), clock),
          .warm_up_calls = median_over(
              heats, [](const HeatProcess& each) { return Figure(each.warm.latest.calls()).number(); }),
          .warm_up_page_faults =
              median_over(heats, [](const HeatProcess& each) { return page_faults_of(each.warm.latest); }),
          .page_faults_per_call = median_over(heats, steady_faults_per_call),
          .high_water_bytes = median_over(
              heats, [](const HeatProcess& each) { return each.last.latest.peak_resident_bytes.number(); }),
          .wasm = cell.record.workload.has_linear_memory()
                      ? std::optional(measure_wasm_costs(cell.record, heats))
                      : std::nullopt,
          .failed = cell.state == CellState::failed || cell.has(FindingKind::error),
          .growing = what_still_grows(cell.record, heats)};
}

}  // namespace heapsoak::compare
