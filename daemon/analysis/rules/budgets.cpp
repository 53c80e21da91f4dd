// The rule about the limits that a config sets.
#include <fmt/core.h>

#include "analysis/measures.hpp"
#include "analysis/verdict/cases.hpp"

namespace heapsoak::rules {
namespace {

// With more digits where the usual three would show the value as equal to its limit.
std::string describe(double value, double other, MeasureUnit unit) {
  const auto format = unit == MeasureUnit::count   ? format_number
                      : unit == MeasureUnit::bytes ? format_bytes
                                                   : format_seconds;
  if (format(value) != format(other)) return format(value);
  return fmt::format("{:.10g}{}", value,
                     unit == MeasureUnit::count   ? ""
                     : unit == MeasureUnit::bytes ? " B"
                                                  : " s");
}

}  // namespace

void budgets(CellCase& it) {
  const CellRecord& cell = it.cell;
  if (!cell.run.plan->checks.budget) return;
  const ProcessState& state = cell.process.state;
  const bool counts_end_early = state.counts && state.counts->sample.calls() < state.latest.calls() &&
                                cell.counting != nullptr && cell.counting->state.end &&
                                cell.counting->state.end->is_failure();
  for (const BudgetMeasure& measure : budget_measures) {
    const auto entry = cell.workload.budget.find(std::string(measure.name));
    if (entry == cell.workload.budget.end()) continue;
    const double limit = entry->second;
    const std::optional<double> value = figure_for_budget(measure.name, it.measures);
    const bool from_counts = measure.name.ends_with("_per_call");
    const Measurement measurement{measure.unit == MeasureUnit::count   ? Unit::count
                                  : measure.unit == MeasureUnit::bytes ? Unit::bytes
                                                                       : Unit::seconds,
                                  value, limit};
    // The margin is for the last bit of a decimal limit.
    if (value > limit * (1 + 1e-14)) {
      it.fail({.kind = FindingKind::budget,
               .message =
                   fmt::format("{} is {}, over its budget of {}.", measure.name,
                               describe(*value, limit, measure.unit), describe(limit, *value, measure.unit)),
               .advice = fmt::format("If that is intended, raise the budget of the workload at {}.",
                                     cell.workload.where),
               .measure = entry->first,
               .value = value,
               .limit = limit},
              measurement);
    } else if (!value || (from_counts && counts_end_early)) {
      it.doubt(fmt::format("The budget for {} cannot be judged, because the figure is {}.", measure.name,
                           value ? "known for only some of the calls" : "not known"),
               measurement);
    } else {
      it.pass(measurement);
    }
  }
}

}  // namespace heapsoak::rules
