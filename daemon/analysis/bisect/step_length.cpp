#include "analysis/bisect/step_length.hpp"

#include "analysis/bisect/reading.hpp"
#include "analysis/bisect/strands.hpp"
#include "analysis/judge.hpp"

namespace heapsoak::bisect {
namespace {

constexpr std::int64_t fewest_calls_of_a_step = 256;
constexpr std::int64_t fewest_milliseconds_of_a_step = 3000;
constexpr double length_to_spare = 1.5;
// A shorter soak must give the same figure to within this factor.
constexpr double most_change_with_length = 1.3;
// Of the fault's site, so that it can be told from none.
constexpr double samples_wanted = 16;
// The rerun that times two builds takes a tenth of this.
constexpr double seconds_before_a_rerun = 4;
// One that strikes at random is then missed in 1 of 50 soaks.
constexpr std::int64_t lives_to_wait_for_a_failure = 4;

ProcessRecord early_part_of(const ProcessRecord& whole, std::int64_t age, Duration window) {
  ProcessRecord early{
      .workload = whole.workload, .allocator = whole.allocator, .role = whole.role, .state = whole.state};
  const auto copy = [&](const SampleHistory<Sample>& from, SampleHistory<Sample>& to) {
    for (const Sample& sample : from.all()) {
      if (sample.age <= age) to.add(sample, window);
    }
  };
  copy(whole.samples, early.samples);
  for (const auto& [program, samples] : whole.group_samples) copy(samples, early.group_samples[program]);
  if (!early.samples.all().empty()) early.state.latest = early.samples.all().back();
  early.state.standing.clear();
  return early;
}

std::optional<Level> growth_by(std::int64_t age, const CellRecord& cell, const Fault& fault) {
  const ProcessRecord process = early_part_of(cell.process, age, cell.run.detailed_span());
  const bool has_twin = cell.counting != nullptr && cell.counting != &cell.process;
  const ProcessRecord twin =
      has_twin ? early_part_of(*cell.counting, age, cell.run.detailed_span()) : ProcessRecord{};
  const ProcessRecord* counting = has_twin ? &twin : cell.counting != nullptr ? &process : nullptr;
  return growth_in(judge_trends({cell.run, cell.workload, cell.allocator, process, counting}), fault, age);
}

std::optional<Level> excess_by(std::int64_t age, const CellResult& good, const CellResult& bad,
                               const Fault& fault) {
  gate::Profile early = gate::profile_of(bad.record, bad.measures);
  std::erase_if(early.counts, [&](const gate::CountMark& each) { return each.calls > age; });
  std::erase_if(early.memory, [&](const gate::MemoryPoint& each) { return each.age > age; });
  return excess_in(early, gate::profile_of(good.record, good.measures), fault);
}

std::int64_t length_for_samples(const Fault& fault, const CellResult& bad) {
  for (const Finding& finding : bad.findings) {
    if (fault.needs_profiler || !is_finding_of(fault, finding) || !finding.sites || finding.sites->empty())
      continue;
    const double samples =
        static_cast<double>(finding.sites->front().growth_bytes) / std::max(1.0, fault.sampling_interval);
    return static_cast<std::int64_t>(static_cast<double>(fault.full_length) * samples_wanted /
                                     std::max(samples, 1.0));
  }
  return 0;
}

}  // namespace

std::int64_t step_length_for(const Fault& fault, const CellResult& good, const CellResult& bad) {
  const std::int64_t full = fault.full_length;
  const std::int64_t least = fault.has_calls ? fewest_calls_of_a_step : fewest_milliseconds_of_a_step;
  if (!fault.is_growth() && !fault.is_excess())
    return fault.kind >= FindingKind::crash ? std::max(least, lives_to_wait_for_a_failure * full) : full;
  if (fault.kind == FindingKind::budget || (fault.is_excess() && fault.ends_by_itself)) return full;
  if (fault.is_of_time())
    return std::clamp<std::int64_t>(static_cast<std::int64_t>(seconds_before_a_rerun / fault.seconds_per_age),
                                    1, full);
  const auto bad_by = [&](std::int64_t age) {
    return fault.is_growth() ? growth_by(age, bad.record, fault) : excess_by(age, good, bad, fault);
  };
  const auto good_by = [&](std::int64_t age) {
    return fault.is_growth() ? growth_by(age, good.record, fault) : Level{};
  };
  const double at_bad = bad_by(full).value_or(Level{}).value;
  const double at_good = good_by(full).value_or(Level{}).value;
  const auto tells_by = [&](std::int64_t age) {
    const Level early = bad_by(age).value_or(Level{});
    // Where both ends grow alike, it is their sites that differ.
    const bool is_good_clear =
        2 * at_good > at_bad || answer_for(good_by(age), at_good, at_bad - at_good) == Answer::good;
    return early.low > 0 &&
           std::max(early.value, at_bad) < most_change_with_length * std::min(early.value, at_bad) &&
           is_good_clear;
  };
  std::int64_t shortest = full;
  while (2 * shortest > least && tells_by(shortest / 3 * 2)) shortest = shortest / 3 * 2;
  const auto spared = static_cast<std::int64_t>(length_to_spare * static_cast<double>(shortest));
  return std::min(full, std::max({least, spared, length_for_samples(fault, bad)}));
}

}  // namespace heapsoak::bisect
