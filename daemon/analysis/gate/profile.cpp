#include "analysis/gate/profile.hpp"

#include <fmt/core.h>

#include <functional>

#include "analysis/measures.hpp"
#include "config/masking.hpp"

namespace heapsoak::gate {
namespace {

std::vector<CountMark> count_marks_of(const CellRecord& cell) {
  if (cell.counting == nullptr || !cell.workload.has_calls()) return {};
  const ProcessState& counting = cell.counting->state;
  std::vector<CountMark> marks = counting.marks;
  if (counting.counts && (marks.empty() || marks.back().calls < counting.counts->sample.age))
    marks.push_back(CountMark::of(counting.counts->sample));
  return marks;
}

// A later run may end anywhere, so points are spread evenly over each doubling of the calls.
std::vector<MemoryPoint> memory_points_of(const CellRecord& cell) {
  const std::span<const Sample> samples = cell.process.samples.all();
  const std::span<const Sample> counted =
      cell.counting != nullptr ? cell.counting->samples.all() : samples.first(0);
  std::vector<MemoryPoint> points;
  for (const Sample& sample : samples) {
    const bool is_near = !points.empty() && sample.age <= points.back().age + points.back().age / 32;
    const bool is_estimate = !cell.workload.has_calls() && !sample.has_parts();
    if (!sample.resident_bytes || is_estimate || (is_near && &sample != &samples.back())) continue;
    const std::int64_t harness = sample.harness_bytes.value_or(0);
    const auto after = std::ranges::upper_bound(counted, sample.age, {}, &Sample::age);
    points.push_back(
        {sample.age, *sample.resident_bytes - harness,
         sample.peak_resident_bytes.value_or(*sample.resident_bytes) - harness,
         account_of(sample, live_bytes_at(cell, sample.age)).held_not_live,
         after != counted.begin() ? (after - 1)->peak_live_bytes : Figure(),
         cell.workload.has_calls() ? Figure() : sample.allocations,
         sample.code_bytes ? Figure(*sample.code_bytes + sample.file_bytes.value_or(0)) : Figure(),
         cell.workload.has_calls() ? Figure() : sample.descriptors});
  }
  return points;
}

std::optional<double> allocations_per_second_of(const CellRecord& cell) {
  const std::span<const Sample> samples = cell.process.samples.all();
  if (cell.workload.has_calls() || samples.size() < 2 || !samples.front().allocations ||
      !samples.back().allocations)
    return std::nullopt;
  return static_cast<double>(*samples.back().allocations - *samples.front().allocations) * 1000 /
         static_cast<double>(samples.back().age - samples.front().age);
}

void compare_settings(const Settings& before, const Settings& now,
                      const std::function<void(const std::string& name, const std::string& change)>& take) {
  Settings all = before;
  all.insert(now.begin(), now.end());
  for (const auto& entry : all) {
    const std::string& name = entry.first;
    const auto value_in = [&](const Settings& side) { return side.contains(name) ? side.at(name) : "unset"; };
    if (before.contains(name) == now.contains(name) && value_in(before) == value_in(now)) continue;
    const bool is_content = name == "inputs" || name == "pattern" || name == "trace";
    if (is_digest(value_in(before)) || is_digest(value_in(now))) {
      take(name, fmt::format("{} {}", name,
                             !before.contains(name) ? "is new"
                             : now.contains(name)   ? "changed"
                                                    : "is gone"));
      continue;
    }
    take(name, is_content ? fmt::format("the {} changed", name)
                          : fmt::format("{} went from {} to {}", name, value_in(before), value_in(now)));
  }
}

void compare_files(const KeptBuild& before, const KeptBuild& now, Changes& changes) {
  // A watched process has one without a name, or none if it came during the run.
  const auto has_name = [](const KeptFile& file) { return !file.name.empty(); };
  if (std::ranges::none_of(before.files, has_name) && std::ranges::none_of(now.files, has_name)) return;
  const auto differ = [&](const std::string& line) {
    changes.lines.push_back(line);
    changes.same_build = false;
  };
  std::vector<KeptFile> unmatched = before.files;
  for (const KeptFile& file : now.files) {
    const auto old = &file == &now.files.front() ? unmatched.begin()
                                                 : std::ranges::find(unmatched, file.name, &KeptFile::name);
    if (old == unmatched.end()) {
      differ(fmt::format("{} is new", file.name));
      continue;
    }
    if (old->digest != file.digest) differ(fmt::format("{} changed", file.name));
    if (old->origin != file.origin && &file == &now.files.front())
      changes.lines.push_back(
          fmt::format("{} took the place of {}", file.origin.string(), old->origin.string()));
    unmatched.erase(old);
  }
  for (const KeptFile& file : unmatched) differ(fmt::format("{} is gone", file.name));
}

}  // namespace

Profile profile_of(const CellRecord& cell, const Measures& measures) {
  const Sample& latest = cell.process.state.latest;
  const PlanFacts& facts = cell.run.facts;
  Profile profile{.terms = facts.of(cell.workload).terms,
                  .allocator = {cell.allocator, facts.of(cell.workload, cell.allocator)},
                  .code = facts.of(cell.workload).kept,
                  .counts = count_marks_of(cell),
                  .memory = memory_points_of(cell),
                  .median_seconds = measures.latency.p50,
                  .served = served_by(cell)};
  if (const std::optional<Builds>& builds = cell.workload.builds; builds && builds->twin)
    profile.twin_build = {*builds->twin, facts.of(cell.workload, *builds->twin)};
  if (!cell.workload.has_calls() && latest.peak_resident_bytes) {
    profile.peak = *latest.peak_resident_bytes - latest.harness_bytes.value_or(0);
    profile.has_exited = has_exited_by_itself(cell.process.state);
  }
  if (measures.latency.mean && latest.age > 0) {
    // A paced cell's running time is mostly waiting.
    profile.seconds_per_call =
        cell.workload.rate ? *measures.latency.mean / cell.workload.threads
                           : to_seconds(Duration(latest.running_ns)) / static_cast<double>(latest.age);
  }
  return profile;
}

Served served_by(const CellRecord& cell) {
  const auto pace_of = [&](Figure Sample::*total) -> std::optional<double> {
    const Sample* last = last_with(cell.process.samples.all(), total);
    if (last == nullptr || last->age == 0) return std::nullopt;
    return *(last->*total).number() * 1000 / static_cast<double>(last->age);
  };
  return {pace_of(&Sample::replies), pace_of(&Sample::served_bytes)};
}

std::span<const Reference> references_of(const CellRecord& cell) {
  const CellGate* own =
      cell.run.gate ? find_cell(cell.run.gate->cells, cell.workload.name, cell.allocator.name) : nullptr;
  return own != nullptr ? std::span(own->references) : std::span<const Reference>();
}

std::optional<CommitRange> commits_since_baseline(const CellRecord& cell, const Finding& finding) {
  const std::span<const Reference> references = references_of(cell);
  auto own = std::ranges::find(references, finding.baseline_run, &Reference::run);
  if (own == references.end()) own = references.begin();
  const std::optional<Commit>& now = cell.run.commit;
  if (own == references.end() || !own->commit || !now || own->commit->id == now->id) return std::nullopt;
  return CommitRange{own->commit->id, now->id};
}

bool has_figures(const CellRecord& cell) {
  return !cell.process.samples.all().empty() && !is_unable(cell.process.state);
}

NightPoint point_of(const CellResult& cell) {
  const CellRecord& record = cell.record;
  return {record.workload.name,
          record.allocator.name,
          record.run.facts.of(record.workload).terms,
          has_figures(record),
          cell.measures.allocations_per_call,
          record.process.state.latest.resident_bytes,
          cell.measures.latency.p50,
          cell.baseline ? cell.baseline->time_ratio : std::nullopt,
          allocations_per_second_of(record),
          cell.measures.bytes_per_call};
}

Night night_of(const RunResult& result) {
  Night night{result.record.started_at, std::string(name_of(result.verdict))};
  std::ranges::transform(result.cells, std::back_inserter(night.cells), point_of);
  night.needs_acceptance =
      !result.record.plan->checks.regression || std::ranges::any_of(result.cells, [](const CellResult& cell) {
        return cell.has(FindingKind::regression);
      });
  return night;
}

Changes changes_between(const Profile& before, const Profile& now) {
  Changes changes;
  compare_settings(before.terms, now.terms, [&](const std::string& name, const std::string& change) {
    if (const std::string term = term_masked_by(name); !term.empty()) {
      if (before.terms.at(term) == now.terms.at(term))
        changes.lines.push_back(fmt::format("a masked word of the {} changed", term));
      return;
    }
    changes.lines.push_back(change);
    changes.memory_compares = false;
    // Pace changes no count, and a rerun is flat out on the old inputs.
    if (name == "rate" || name == "schedule") return;
    changes.counts_compare = false;
    (name == "inputs" ? changes.same_inputs : changes.time_compares) = false;
  });
  compare_files(before.code, now.code, changes);
  compare_files(before.allocator.kept, now.allocator.kept, changes);
  const auto of_allocator = [&](const std::string&, const std::string& change) {
    changes.lines.push_back("the allocator's " + change);
    changes.same_build = false;
  };
  compare_settings(before.allocator.env, now.allocator.env, of_allocator);
  compare_settings({{"version", before.allocator.version}}, {{"version", now.allocator.version}},
                   of_allocator);
  return changes;
}

}  // namespace heapsoak::gate
