#include "analysis/compare/commands.hpp"

#include <fmt/format.h>

namespace heapsoak::compare {
namespace {

// One time must be surely less, and the other not surely more.
std::optional<double> sure_gain_of(const CommandRow& row) {
  std::optional<double> best;
  for (const std::optional<Ratio>& ratio : {row.wall_ratio, row.cpu_ratio}) {
    if (ratio && ratio->difference == Difference::slower) return std::nullopt;
    if (ratio && ratio->difference == Difference::faster) best = std::min(best.value_or(1), ratio->value);
  }
  return row.failure.empty() ? best : std::nullopt;
}

void advise_on(CommandTable& table, const tune::Tuning& trials) {
  const CommandRow& present = table.rows.front();
  const CommandRow& best = *std::ranges::min_element(
      table.rows, {}, [](const CommandRow& row) { return sure_gain_of(row).value_or(1); });
  const bool may_hide_gain = std::ranges::any_of(table.rows, [](const CommandRow& row) {
    return (row.wall_ratio && row.wall_ratio->low < 0.9) || (row.cpu_ratio && row.cpu_ratio->low < 0.9);
  });
  if (sure_gain_of(best)) {
    const bool is_by_wall = best.wall_ratio->difference == Difference::faster;
    const Ratio& ratio = is_by_wall ? *best.wall_ratio : *best.cpu_ratio;
    table.recommends = best.allocator;
    table.advice = {
        AdviceKind::faster_allocator,
        fmt::format(
            "Use a faster allocator: {} on {} takes {:.0f}% less {} ({:.0f}% to {:.0f}%) than on {}. It holds {} in place of {}.",
            table.name, best.allocator, 100 * (1 - ratio.value), is_by_wall ? "time" : "CPU",
            100 * (1 - ratio.high), 100 * (1 - ratio.low), present.allocator,
            format_bytes(best.figures->resident_bytes.value),
            format_bytes(present.figures->resident_bytes.value))};
  } else if (!trials.notes.empty()) {
    table.advice = {AdviceKind::undecided, trials.notes.front()};
  } else if (std::ranges::none_of(table.rows,
                                  [](const CommandRow& row) { return row.wall_ratio.has_value(); })) {
    table.advice = {AdviceKind::undecided, fmt::format("{} was not timed under two allocators.", table.name)};
  } else if (may_hide_gain) {
    table.advice = {
        AdviceKind::undecided,
        fmt::format(
            "No allocator is surely faster for {} than {}, but the noise could hide a gain. Compare for longer, or on a quieter machine.",
            table.name, present.allocator)};
  } else {
    table.advice = {
        AdviceKind::keep_allocator,
        fmt::format("Keep {} for {}: no other allocator here is faster.", present.allocator, table.name)};
  }
}

}  // namespace

CommandTable tabulate_command(const tune::Tuning& trials) {
  CommandTable table{.name = trials.workload, .unit = trials.unit};
  for (std::size_t candidate = 0; candidate < trials.candidates.size(); ++candidate) {
    CommandRow& row =
        table.rows.emplace_back(CommandRow{.allocator = trials.candidates[candidate].allocator.name});
    std::vector<const tune::Trial*> sound;
    for (const tune::Trial& trial : trials.trials) {
      if (trial.candidate != candidate) continue;
      table.length = trial.length;
      if (trial.failure.empty()) sound.push_back(&trial);
      if (!trial.failure.empty()) row.failure = trial.failure;
    }
    row.figures = tune::figures_of(sound);
    if (candidate == tune::baseline) continue;
    row.wall_ratio = ratio_from(tune::paired_ratios(trials, candidate, &tune::Trial::wall_seconds));
    row.cpu_ratio = ratio_from(tune::paired_ratios(trials, candidate, &tune::Trial::cpu_seconds));
  }
  advise_on(table, trials);
  return table;
}

}  // namespace heapsoak::compare
