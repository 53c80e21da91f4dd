// The rule about what an allocator holds and does not need.
#include <fmt/core.h>

#include "analysis/checks/advice.hpp"
#include "analysis/measures.hpp"
#include "analysis/verdict/cases.hpp"
#include "base/median.hpp"

namespace heapsoak::rules {
namespace {

// A sentence after a space, or nothing.
std::string what_a_purge_returned(const CellRecord& cell) {
  const Figure returned = purge_returned_bytes(cell.process);
  return returned ? fmt::format(" A purge gave back {}.", format_bytes(*returned.number())) : "";
}

// Bloat and retention are about the last sample, not a trend.
void look_for_excess(TrendCase& it) {
  const CellRecord& cell = it.cell;
  const Sample* full = last_with_parts(cell.process.samples.all());
  const Sample& last = full != nullptr ? *full : cell.process.samples.all().back();
  const Sample counts = cell.process.state.counts.value_or(Counts{}).sample;
  // Counts that end well before the cell's last call say nothing of its live bytes now.
  const Figure held = cell.workload.has_linear_memory() ? last.touched_bytes : last.held_bytes;
  if (!held || !counts.live_bytes || counts.age < last.age / 10 * 9) return;
  const auto most_for = [](std::int64_t live) {
    return std::max(threshold::bloat_factor * live, live + threshold::bloat_bytes);
  };
  const auto far_above = [&](std::int64_t live) { return *held > most_for(live); };
  const auto beside = [&](Figure live) {
    return Measurement{Unit::bytes, held.number(), static_cast<double>(most_for(*live)), Part::held};
  };
  const auto report = [&](FindingKind kind, const std::string& comparison) {
    it.fail({.kind = kind,
             .message = fmt::format("The allocator holds {}, {}.{}", format_bytes(*held.number()), comparison,
                                    what_a_purge_returned(cell)),
             .advice = advice_for(kind, cell)},
            beside(kind == FindingKind::bloat ? counts.peak_live_bytes : counts.live_bytes));
  };
  const std::string peak = format_bytes(*counts.peak_live_bytes.number());
  if (cell.workload.traits.is_read_from_outside) {
    // Its peak may have come before the watch, or between two looks.
    if (far_above(*counts.live_bytes))
      report(FindingKind::retention,
             fmt::format("though only {} is live now", format_bytes(*counts.live_bytes.number())));
  } else if (far_above(*counts.peak_live_bytes)) {
    report(FindingKind::bloat, fmt::format("though no more than {} was ever live", peak));
  } else if (far_above(*counts.live_bytes) && *counts.live_bytes < *counts.peak_live_bytes / 2) {
    report(FindingKind::retention, fmt::format("though only {} is still live after a peak of {}",
                                               format_bytes(*counts.live_bytes.number()), peak));
  }
}

void note_waste(TrendCase& it) {
  const CellRecord& cell = it.cell;
  constexpr std::size_t points = 100;
  std::size_t known = 0;
  std::vector<ResidentAccountParts> wasteful;
  for (const AccountPoint& point : account_over_time(cell, points)) {
    const ResidentAccountParts& parts = point.parts;
    if (!parts.held_not_live) continue;
    ++known;
    if (*parts.held_not_live > std::max(threshold::noted_waste, 2 * *parts.live)) wasteful.push_back(parts);
  }
  if (wasteful.empty() || 3 * wasteful.size() < known) return;
  const auto usual = [&](Figure ResidentAccountParts::*part) {
    return format_bytes(
        *median_of(wasteful, [&](const ResidentAccountParts& each) { return *(each.*part).number(); }));
  };
  it.note(fmt::format("For {}% of the run the allocator held about {} beyond the {} that was live.{}",
                      100 * wasteful.size() / known, usual(&ResidentAccountParts::held_not_live),
                      usual(&ResidentAccountParts::live), what_a_purge_returned(cell)));
  if (cell.workload.has_linear_memory()) {
    it.judgement.notes.emplace_back("Try another build.");
  } else {
    it.judgement.next_steps.push_back(NextStep::tune);
  }
}

}  // namespace

void waste(TrendCase& it) {
  // Fragmentation is the cause of its waste.
  if (it.cell.process.samples.all().empty() || it.trends.has(FindingKind::fragmentation)) return;
  const std::size_t findings = it.trends.findings.size();
  look_for_excess(it);
  if (it.trends.findings.size() == findings) note_waste(it);
}

}  // namespace heapsoak::rules
