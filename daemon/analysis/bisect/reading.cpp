#include "analysis/bisect/reading.hpp"

#include <fmt/core.h>
#include <cmath>

#include "analysis/frames.hpp"
#include "analysis/gate/count_change.hpp"
#include "analysis/gate/memory_change.hpp"
#include "analysis/judge.hpp"
#include "analysis/measures.hpp"
#include "base/text.hpp"

namespace heapsoak::bisect {
namespace {

// How far a figure moves between soaks of one commit.
constexpr double wander_of_exact_figures = 0.03;
constexpr double wander_of_programs = 0.1;
constexpr double wander_of_stored_times = 0.2;
constexpr double wander_of_pages = 256 * kib;
// A site's growth is reckoned over 45% of a life, of which sampling shows at least about two thirds.
constexpr double share_of_life_in_sites = 0.3;
// The chance that a site with so many samples due gets none is 1 in 400.
constexpr double samples_that_would_show = 6;
constexpr double sampling_interval_of_runtimes = 512 * kib;
// A list of sites leaves out what is under this share of its first, and one of this length may be cut short.
constexpr double least_listed_share = 0.01;
constexpr std::size_t long_list_of_sites = 20;
// A census sees a script's large objects too, under its runtime's stacks and for longer.
constexpr double least_share_of_script = 0.2;
// No commit between two that allocate steadily gets by with so much less.
constexpr double share_of_idle_program = 0.01;
constexpr double allocations_a_second_of_busy_program = 20;

Part part_of(const Finding& finding) {
  if (finding.kind == FindingKind::leak) return Part::live;
  if (finding.kind == FindingKind::fragmentation) return Part::held;
  if (finding.kind == FindingKind::resource_leak) return finding.resource;
  if (finding.kind == FindingKind::off_heap_growth && finding.part != Part::none) return finding.part;
  return finding.kind <= FindingKind::growth ? Part::resident : Part::none;
}

std::string measure_of(const Finding& finding) {
  if (finding.kind != FindingKind::crash) return finding.measure;
  const SiteKey functions = key_of(finding.scene.stack);
  return finding.scene.signal + (functions.empty() ? "" : " in " + functions.front());
}

bool is_judged_apart(const TrendJudgement& trends, const Fault& fault) {
  return !fault.process.empty() && std::ranges::count(trends.parts, fault.process, &PartGrowth::process) > 0;
}

// A program that has another name by now is looked for among all.
std::vector<const Finding*> findings_in(const Judgement& judgement, const Fault& fault, bool by_process) {
  std::vector<const Finding*> found;
  for (const Finding& each : judgement.findings) {
    if (is_finding_of(fault, each) && !each.is_advisory && (!by_process || each.process == fault.process))
      found.push_back(&each);
  }
  return found;
}

std::optional<Level> bounds_in(const TrendJudgement& trends, const Fault& fault, std::int64_t age) {
  const bool by_process = is_judged_apart(trends, fault);
  // A part that has no course of its own is in the rest of the resident size, or has hardly moved.
  for (const Part part : {fault.part, fault.part < Part::descriptors ? Part::resident : fault.part}) {
    std::optional<Level> sum;
    for (const PartGrowth& each : trends.parts) {
      if (each.part != part || (by_process && each.process != fault.process)) continue;
      sum = {sum.value_or(Level{}).value + each.likely, 0, sum.value_or(Level{}).high + each.upper};
    }
    if (sum) return sum;
  }
  std::optional<double> gain;
  for (const Decision& each : trends.decisions) {
    if (each.measurement.part == fault.part && each.measurement.measured &&
        (!by_process || each.process == fault.process))
      gain = gain.value_or(1) + *each.measurement.measured;
  }
  return gain && age > 0 ? std::optional(Level{0, 0, *gain / static_cast<double>(age)}) : std::nullopt;
}

// It may grow with the time or with the work, and a load's pace varies.
Level widened_by_work(Level level, const Fault& fault, const CellRecord& cell) {
  const gate::Served served = gate::served_by(cell);
  double factor = 1;
  if (fault.replies_per_second > 0 && served.replies_per_second > 0) {
    factor = *fault.replies_per_second / *served.replies_per_second;
  } else if (fault.served_bytes_per_second > 0 && served.bytes_per_second > 0) {
    factor = *fault.served_bytes_per_second / *served.bytes_per_second;
  }
  return {level.value * std::sqrt(factor), level.low * std::min(std::sqrt(factor), factor),
          level.high * std::max(1.0, factor)};
}

SiteShare& add_share(const std::vector<std::string>& frames, const Level& share,
                     std::vector<SiteShare>& sites) {
  const SiteKey key = key_of(frames);
  auto same = std::ranges::find(sites, key, &SiteShare::key);
  if (same == sites.end()) same = sites.insert(same, {key, frames});
  same->share = {same->share.value + share.value, same->share.low + share.low, same->share.high + share.high};
  return *same;
}

double sampling_interval_at(const Site& site) {
  if (site.kind == SiteKind::runtime_heap) return sampling_interval_of_runtimes;
  return std::pow(site.growth_error.number().value_or(0) / 2, 2) /
         std::max(1.0, static_cast<double>(site.growth_bytes));
}

void take_sampled_sites(const std::vector<Site>& sites, const Fault& fault, std::int64_t age,
                        Reading& reading) {
  double listed = 0;
  std::optional<double> interval;
  for (const Site& site : sites) {
    listed += static_cast<double>(site.growth_bytes);
    interval = std::min(interval.value_or(HUGE_VAL), sampling_interval_at(site));
  }
  const double whole =
      std::max({listed, share_of_life_in_sites * reading.total->value * static_cast<double>(age), 1.0});
  reading.sites.emplace();
  for (const Site& site : sites) {
    const double share = static_cast<double>(site.growth_bytes) / whole;
    const double error = 2 * std::sqrt(sampling_interval_at(site) * share / whole);
    add_share(site.frames, {share, std::max(0.0, share - error), share + error}, *reading.sites);
  }
  const double unseen = samples_that_would_show * std::max(fault.sampling_interval, interval.value_or(0));
  const double cut = sites.size() >= long_list_of_sites ? static_cast<double>(sites.back().growth_bytes) : 0;
  reading.unlisted_share =
      sites.empty() ? 1 : std::max(least_listed_share, std::max({unseen, cut, whole - listed}) / whole);
}

Reading read_growth(const Fault& fault, const CellResult& cell) {
  const std::int64_t age = cell.record.process.state.latest.age;
  Reading reading{.total = cell.trends ? growth_in(*cell.trends, fault, age) : std::nullopt};
  if (!reading.total) return reading;
  std::optional<std::vector<Site>> sites;
  for (const Finding* each : findings_in(cell, fault, is_judged_apart(*cell.trends, fault))) {
    if (!each->sites || part_of(*each) != fault.part) continue;
    if (!sites) sites.emplace();
    std::ranges::copy(*each->sites, std::back_inserter(*sites));
  }
  if (sites) take_sampled_sites(*sites, fault, age, reading);
  reading.total = widened_by_work(*reading.total, fault, cell.record);
  return reading;
}

Level give_or_take(double value, double margin) { return {value, value - margin, value + margin}; }

std::optional<Level> time_excess_in(const CellResult& cell, const gate::Profile& now) {
  for (const gate::Reference& reference : gate::references_of(cell.record)) {
    if (const auto& rerun = reference.rerun) return Level{rerun->ratio - 1, rerun->low - 1, rerun->high - 1};
    if (gate::changes_between(reference.profile, now).same_build) return Level{};
  }
  return std::nullopt;
}

std::optional<Level> budget_excess_in(const CellResult& cell, const CellResult& good_end,
                                      const Fault& fault) {
  const std::optional<double> now = figure_for_budget(fault.measure, cell.measures);
  const std::optional<double> before = figure_for_budget(fault.measure, good_end.measures);
  if (!now || !before) return std::nullopt;
  const double wander = fault.is_of_time() ? wander_of_stored_times * *before : 0;
  return give_or_take(*now - *before, wander + wander_of_exact_figures * std::abs(*now - *before));
}

Reading read_excess(const Fault& fault, const CellResult& cell, const CellResult& good_end) {
  if (&cell == &good_end) return {Level{}};
  if (fault.kind == FindingKind::budget) return {budget_excess_in(cell, good_end, fault)};
  const gate::Profile now = gate::profile_of(cell.record, cell.measures);
  if (fault.is_of_time()) return {time_excess_in(cell, now)};
  return {excess_in(now, gate::profile_of(good_end.record, good_end.measures), fault)};
}

Reading read_presence(const Fault& fault, const CellResult& cell) {
  if (!findings_in(cell, fault, false).empty()) return {Level{1, 1, 1}};
  const bool is_open =
      fault.kind == FindingKind::slowdown && (!cell.trends || cell.trends->time == Trend::inconclusive);
  return {Level{0, 0, is_open ? 1.0 : 0.0}};
}

bool is_of_script(const explain::Leak& leak) { return leak.source != "census"; }

double grown_in(const explain::Explanation& explanation, bool of_script) {
  double bytes = 0;
  for (const explain::Leak& each : explanation.leaks)
    bytes += is_of_script(each) == of_script ? std::max(0.0, static_cast<double>(each.growth_bytes)) : 0;
  return bytes;
}

std::string lack_of_work_in(const CellResult& cell) {
  for (const Finding& each : cell.findings) {
    if (each.kind == FindingKind::error && !each.allowed) return each.message;
  }
  for (const Doubt& each : cell.doubts) {
    if (each.claim == Claim::worked || each.claim == Claim::seen) return each.text;
  }
  return "";
}

}  // namespace

SiteKey key_of(const std::vector<std::string>& frames) {
  SiteKey key = own_functions(frames);
  key.resize(std::min(key.size(), functions_in_a_key));
  return key;
}

bool is_finding_of(const Fault& fault, const Finding& finding) {
  const bool is_further =
      finding.growth && std::ranges::count(finding.growth->further_resources, fault.part) > 0;
  return finding.kind == fault.kind && (part_of(finding) == fault.part || is_further) &&
         measure_of(finding) == fault.measure;
}

std::optional<Fault> fault_behind(const Finding& finding, const CellResult& cell) {
  if (finding.allowed || finding.kind == FindingKind::error) return std::nullopt;
  const CellRecord& record = cell.record;
  const Sample& latest = record.process.state.latest;
  const gate::Served served = gate::served_by(record);
  const std::int64_t age = std::max<std::int64_t>(1, latest.age);
  return Fault{
      .workload = record.workload.name,
      .allocator = record.allocator.name,
      .kind = finding.kind,
      .part = part_of(finding),
      .measure = measure_of(finding),
      .process = finding.process,
      .has_calls = record.workload.has_calls(),
      .full_length = age,
      .seconds_per_age =
          record.workload.has_calls() ? to_seconds(record.run.elapsed) / static_cast<double>(age) : 1e-3,
      .sampling_interval =
          finding.sites && !finding.sites->empty() ? sampling_interval_at(finding.sites->front()) : 0,
      .replies_per_second = served.replies_per_second,
      .served_bytes_per_second = served.bytes_per_second,
      .ends_by_itself = has_exited_by_itself(record.process.state),
      .has_trouble = !lack_of_work_in(cell).empty() && cell.state != CellState::failed};
}

std::optional<Level> growth_in(const TrendJudgement& trends, const Fault& fault, std::int64_t age) {
  const std::optional<Level> bounds = bounds_in(trends, fault, age);
  const std::vector<const Finding*> found = findings_in(trends, fault, is_judged_apart(trends, fault));
  if (found.empty()) return bounds;
  double rate = 0;
  for (const Finding* each : found) {
    const GrowthFigures figures = each->growth.value_or(GrowthFigures{});
    const double ages = figures.calls.value_or(1000 * figures.seconds);
    if (ages > 0 && figures.what != Grown::live_blocks && part_of(*each) == fault.part)
      rate += (figures.to - figures.from) / ages;
  }
  if (rate <= 0 && bounds) rate = bounds->value;
  if (rate <= 0) return std::nullopt;
  const double noise = bounds ? bounds->high - bounds->value : 0;
  const double margin =
      std::max(noise, rate * (fault.has_calls ? wander_of_exact_figures : wander_of_programs));
  // A finding has shown that it rises, however rough its rate.
  return Level{rate, std::max(rate - margin, rate / 2), rate + margin};
}

std::optional<Level> excess_in(const gate::Profile& now, const gate::Profile& good_end, const Fault& fault) {
  const std::string& measure = fault.measure;
  const auto of_pages = [](double excess, double swing = 0) {
    return give_or_take(excess, wander_of_pages + swing + wander_of_exact_figures * std::abs(excess));
  };
  const auto of_counts = [](double excess) {
    return give_or_take(excess, wander_of_exact_figures * std::abs(excess));
  };
  if (measure == "resident" || measure == "peak_resident") {
    if (now.has_exited && good_end.has_exited && now.peak && good_end.peak)
      return of_pages(*now.peak.number() - *good_end.peak.number() -
                      gate::excess_of_clean_pages(good_end, now));
    const std::optional<gate::MemoryChange> change = gate::memory_change(good_end, now);
    if (!change) return std::nullopt;
    return of_pages(measure == "resident" ? change->excess : change->peak_excess,
                    change->excess - change->least_excess);
  }
  const std::vector<gate::MarkPair> marks = gate::common_marks(good_end.counts, now.counts);
  if (marks.empty()) return std::nullopt;
  const auto& [before, after] = marks.back();
  if (measure == "live_bytes") {
    if (!before.live_bytes || !after.live_bytes) return std::nullopt;
    return of_counts(*after.live_bytes.number() - *before.live_bytes.number());
  }
  const bool of_bytes = measure.ends_with("bytes_per_call");
  if (measure.starts_with("live_")) {
    const auto change =
        gate::live_change(marks, of_bytes ? &gate::CountMark::live_bytes : &gate::CountMark::live_blocks);
    return change ? std::optional(of_counts(change->per_call.now - change->per_call.before)) : std::nullopt;
  }
  const auto per_call = [&](const gate::CountMark& mark) {
    return static_cast<double>(of_bytes ? mark.bytes : mark.allocations) /
           static_cast<double>(mark.counted_calls);
  };
  return of_counts(per_call(after) - per_call(before));
}

Reading read_fault(const Fault& fault, const CellResult& cell, const CellResult& good_end) {
  return fault.is_growth()   ? read_growth(fault, cell)
         : fault.is_excess() ? read_excess(fault, cell, good_end)
                             : read_presence(fault, cell);
}

bool is_in_script(const explain::Explanation& explanation) {
  return grown_in(explanation, true) > least_share_of_script * grown_in(explanation, false);
}

void take_sites(const explain::Explanation& explanation, const Fault& fault, std::int64_t age,
                Reading& reading) {
  // A profiler slows the program, and counts an object's bytes in its own way.
  const double least =
      std::max(1.0, share_of_life_in_sites / 3 * reading.total->value * static_cast<double>(age));
  const double whole = std::max(least, grown_in(explanation, fault.is_in_script));
  reading.sites.emplace();
  reading.unlisted_share =
      std::max(wander_of_programs, 1 - (grown_in(explanation, true) + grown_in(explanation, false)) / least);
  for (const explain::Leak& each : explanation.leaks) {
    if (each.growth_bytes <= 0 || is_of_script(each) != fault.is_in_script) continue;
    const double share = static_cast<double>(each.growth_bytes) / whole;
    SiteShare& site = add_share(each.frames, give_or_take(share, wander_of_programs * share), *reading.sites);
    if (fault.is_in_script && site.holder.empty()) site.holder = each.held_by;
  }
}

std::optional<std::vector<CountSite>> count_sites_in(const CellResult& cell, const Fault& fault) {
  for (const Finding& each : cell.findings) {
    if (is_finding_of(fault, each) && each.kind == FindingKind::regression) return each.count_sites;
  }
  return std::nullopt;
}

Reading reading_of(const std::vector<CountSite>& sites, const Fault& fault) {
  const auto rise_at = [&](const CountSite& site) {
    return std::max(
        0.0, (fault.measure.ends_with("bytes_per_call") ? site.bytes_change_per_call : site.change_per_call)
                 .value_or(0));
  };
  double whole = 0;
  for (const CountSite& site : sites) whole += rise_at(site);
  Reading reading{give_or_take(whole, wander_of_exact_figures * whole), std::vector<SiteShare>(),
                  least_listed_share};
  for (const CountSite& site : sites) {
    if (rise_at(site) > 0) add_share(site.frames, give_or_take(rise_at(site) / whole, 0), *reading.sites);
  }
  return reading;
}

std::optional<double> late_allocations_per_second(const CellResult& cell) {
  const std::span<const Sample> samples = cell.record.process.samples.all();
  if (cell.record.workload.has_calls() || samples.size() < 2) return std::nullopt;
  const Sample& last = samples.back();
  const Sample& middle = *std::ranges::lower_bound(samples, last.age / 2, {}, &Sample::age);
  if (!last.allocations || !middle.allocations || last.age == middle.age) return std::nullopt;
  return static_cast<double>(*last.allocations - *middle.allocations) * 1000 /
         static_cast<double>(last.age - middle.age);
}

bool is_idle(const CellResult& cell, const Fault& fault) {
  const std::optional<double> pace = late_allocations_per_second(cell);
  return pace && fault.allocations_per_second > allocations_a_second_of_busy_program &&
         *pace < share_of_idle_program * *fault.allocations_per_second;
}

std::string trouble_in(const CellResult& cell, const Fault& fault, std::int64_t length) {
  const ProcessState& state = cell.record.process.state;
  const std::int64_t due = fault.ends_by_itself ? std::min(length, fault.full_length) / 4 : length / 10 * 9;
  const bool has_ended = state.end && (state.end->is_failure() || has_exited_by_itself(state));
  if (has_ended && state.latest.age < due) return fmt::format("its process {}", state.end->cause);
  // Another fault that ends it may stand in the way of this one.
  if (cell.state == CellState::failed && !fault.is_growth() && !fault.is_excess())
    return fmt::format("its process {}", state.end->cause);
  if (fault.has_calls && state.latest.age < due) return "its calls took too long";
  std::string lack = fault.has_trouble ? "" : lack_of_work_in(cell);
  if (lack.empty()) return "";
  if (lack.ends_with('.')) lack.pop_back();
  return "it did not do its work: " + lack;
}

}  // namespace heapsoak::bisect
