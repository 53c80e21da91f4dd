#include "export/wording.hpp"

#include <fmt/core.h>

#include <cmath>

#include "analysis/kinds/command.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "config/masking.hpp"
#include "export/kinds/descriptions.hpp"

namespace heapsoak::wording {
namespace {

std::vector<std::string> notes_on(const CellResult& cell) {
  std::vector<std::string> lines = cell.notes;
  if (const Figure used = cell.record.process.state.latest.inputs_used) {
    lines.push_back(fmt::format("It used {} of {}.", format_count(*used),
                                format_count(cell.record.workload.input_count, "input")));
  }
  if (const std::int64_t skipped = cell.record.process.state.latest.skipped_calls; skipped > 0) {
    lines.push_back(
        fmt::format("{} skipped their input, and are in no per-call figure.", format_count(skipped, "call")));
  }
  return lines;
}

std::vector<std::string> gathered(const RunResult& result,
                                  std::vector<std::string> (*remarks_on)(const CellResult&)) {
  struct Remark {
    std::string text;
    std::map<std::string, std::vector<std::string>> allocators_by_workload;
    std::size_t cells = 0;
  };
  std::vector<Remark> distinct;
  for (const CellResult& cell : result.cells) {
    for (const std::string& text : remarks_on(cell)) {
      auto remark = std::ranges::find(distinct, text, &Remark::text);
      if (remark == distinct.end()) remark = distinct.insert(remark, {text});
      remark->allocators_by_workload[cell.record.workload.name].push_back(cell.record.allocator.name);
      ++remark->cells;
    }
  }
  std::vector<std::string> lines;
  for (const Remark& remark : distinct) {
    std::vector<std::string> subjects;
    for (const auto& [workload, allocators] : remark.allocators_by_workload) {
      const Plan& plan = *result.record.plan;
      const bool under_all =
          allocators.size() ==
          plan.allocators_of(*std::ranges::find(plan.workloads, workload, &WorkloadPlan::name)).size();
      subjects.push_back(under_all ? workload : fmt::format("{} on {}", workload, join(allocators, ", ")));
    }
    const bool is_general = remark.cells == result.cells.size() && subjects.size() > 1;
    lines.push_back(
        fmt::format("{}: {}", is_general ? "Every cell" : name(join(subjects, "; ")), remark.text));
  }
  return lines;
}

// The end of the verdict's line, since a pass is then about far less time than was asked for.
std::string early_exit(const RunResult& result) {
  const auto cell = std::ranges::find_if(result.cells, has_exited_early, &CellResult::record);
  if (cell == result.cells.end()) return "";
  const ProcessState& state = cell->record.process.state;
  return fmt::format("; {} exited early, after {} of its {}", name(cell->record.workload.name),
                     format_seconds(static_cast<double>(state.latest.age) / 1000),
                     format_seconds(to_seconds(*state.time_asked_for)));
}

// What a pass has shown, and what it has not.
std::string reach_of_pass(const RunResult& result) {
  if (result.verdict != Verdict::pass) return "";
  std::optional<double> widest = 0;
  bool lacks_speed = false;
  bool has_known_sites = false;
  for (const CellResult& cell : result.cells) {
    if (cell.verdict != Verdict::pass) continue;
    const std::optional<double> bound = cell.growth_bound_bytes_per_hour();
    widest = widest && bound ? std::max(widest, bound) : std::nullopt;
    const WorkloadPlan& workload = cell.record.workload;
    has_known_sites = has_known_sites || !workload.known_sites.empty();
    lacks_speed = lacks_speed || (cell.trends && cell.trends->is_too_short_for_speed &&
                                  workload.traits.ages_differ_because.empty());
  }
  return (widest > 0 ? fmt::format("; growth over {} an hour is ruled out{}", format_bytes(*widest),
                                   has_known_sites ? ", but for known sites" : "")
                     : "") +
         (lacks_speed ? "; too short to judge speed" : "");
}

}  // namespace

std::string bytes(Figure figure) { return figure ? format_bytes(*figure.number()) : "-"; }
std::string count(Figure figure) { return figure ? format_count(*figure) : "-"; }
std::string seconds(std::optional<double> figure) { return figure ? format_seconds(*figure) : "-"; }
std::string number(std::optional<double> figure) { return figure ? format_number(*figure) : "-"; }
std::string share(std::optional<double> figure) {
  return figure ? fmt::format("{:.0f}%", *figure * 100) : "-";
}

std::string name(std::string_view text) {
  std::string line = printable(text);
  std::ranges::replace_if(
      line, [](char letter) { return letter == '\n' || letter == '\t'; }, ' ');
  return line;
}

std::string cell_name(const CellResult& cell) {
  return fmt::format("{} on {}", name(cell.record.workload.name), name(cell.record.allocator.name));
}

std::string tally(const RunResult& result, bool live) {
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(result.cells, verdict, &CellResult::verdict);
  };
  std::vector<std::string> parts;
  if (count(Verdict::fail) > 0) parts.push_back(fmt::format("{} failed", count(Verdict::fail)));
  if (count(Verdict::inconclusive) > 0)
    parts.push_back(fmt::format("{} could not be judged", count(Verdict::inconclusive)));
  if (count(Verdict::pass) > 0) parts.push_back(fmt::format("{} passed", count(Verdict::pass)));
  if (count(Verdict::skipped) > 0) parts.push_back(fmt::format("{} unable to run", count(Verdict::skipped)));
  if (parts.empty()) parts.emplace_back("none ran");
  const RunState state = result.record.state;
  const char* ending = state == RunState::running       ? (live ? "running for" : "unfinished after")
                       : state == RunState::completed   ? "in"
                       : state == RunState::interrupted ? "interrupted after"
                                                        : "stopped after";
  return fmt::format("of {}, {} ({} {}){}{}", format_count(result.cells.size(), "cell"), join(parts, ", "),
                     ending, format_seconds(to_seconds(result.record.elapsed + result.record.further_time)),
                     early_exit(result), reach_of_pass(result));
}

std::string headline(const RunResult& result) {
  return fmt::format("{}: {}", name_of(result.verdict), tally(result));
}

std::string job_title(const RunRecord& run) {
  return run.job == JobKind::soak ? "heapsoak" : fmt::format("heapsoak {}", name_of(run.job));
}

std::size_t colour_of(const Plan& plan, const std::string& allocator) {
  const std::vector<const AllocatorPlan*> all = plan.distinct_allocators();
  return std::ranges::find(all, allocator, &AllocatorPlan::name) - all.begin();
}

std::string label(const Finding& finding) {
  return fmt::format("{}{}", name_of(finding.kind), finding.allowed ? " (allowed)" : "");
}

std::string labels(const CellResult& cell) {
  std::vector<std::string> distinct;
  for (const Finding& finding : cell.findings) {
    if (distinct.empty() || distinct.back() != label(finding)) distinct.push_back(label(finding));
  }
  return join(distinct, ", ");
}

std::string site_amount(SiteKind kind, std::int64_t amount) {
  if (kind == SiteKind::goroutines) return format_count(amount, "goroutine");
  return kind == SiteKind::descriptors ? format_count(amount, "descriptor") : bytes(amount);
}

std::vector<std::string> doubts(const RunResult& result) {
  std::vector<std::string> lines = result.doubts;
  std::ranges::move(gathered(result, [](const CellResult& cell) { return cell.inconclusive_because(); }),
                    std::back_inserter(lines));
  return lines;
}

std::vector<std::string> warnings(const RunRecord& run) {
  std::vector<std::string> lines = run.warnings;
  if (run.gate) std::ranges::copy(run.gate->notes, std::back_inserter(lines));
  if (!run.health.config_problem.empty())
    lines.push_back("The latest reload was refused, and changed nothing: " + run.health.config_problem);
  return lines;
}

std::vector<std::string> notes(const RunResult& result) {
  std::vector<std::string> lines = warnings(result.record);
  std::ranges::move(gathered(result, notes_on), std::back_inserter(lines));
  return lines;
}

std::vector<std::string> setting(const RunRecord& run) {
  std::vector<std::string> allocators;
  std::vector<AllocatorPlan> plans = run.plan->allocators;
  for (const WorkloadPlan& workload : run.plan->workloads) {
    if (workload.builds && !workload.has_own_builds() && !workload.builds->timed.front().base.empty())
      plans.push_back(workload.builds->timed.front());
  }
  for (const AllocatorPlan& allocator : plans) {
    std::vector<std::string> words{allocator.base.empty() ? allocator.library.string() : allocator.base};
    if (const std::string& version = run.facts.of(allocator).version; !version.empty())
      words.push_back(version);
    for (const auto& [name, value] : masked_settings(allocator.env))
      words.push_back(fmt::format("{}={}", name, value));
    const std::string line = allocator.name == allocator.base
                                 ? join(words, " ")
                                 : fmt::format("{} ({})", allocator.name, join(words, " "));
    if (std::ranges::count(allocators, line) == 0) allocators.push_back(line);
  }
  for (const WorkloadPlan& workload : run.plan->workloads) {
    if (!workload.has_linear_memory()) continue;
    const std::string& version = run.facts.of(workload, workload.builds->timed.front()).version;
    allocators.push_back("WebAssembly in " + (version.empty() ? "Node" : version));
    break;
  }
  const Machine& host = run.machine;
  const std::string config =
      run.plan->config_file.empty()
          ? ""
          : fmt::format(", config {}, seed {}", run.plan->config_file.string(), run.plan->seed);
  std::vector<std::string> lines{
      fmt::format("heapsoak {}, started {}{}", run.heapsoak_version, run.started_at, config),
      fmt::format("{}: {}, {}, {} of {}, {}", host.hostname, host.system, host.kernel,
                  format_count(host.cores, "core"), host.cpu,
                  format_bytes(static_cast<double>(host.memory_bytes))),
      join(allocators, ", ")};
  if (run.commit)
    lines.front() +=
        fmt::format(", commit {}{}", short_id(run.commit->id), run.commit->is_dirty ? " with changes" : "");
  for (const WorkloadPlan& workload : run.plan->workloads) {
    if (std::string line = describe_command(workload); !line.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace heapsoak::wording
