#include "export/findings/problems.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace heapsoak {
namespace {

struct Telling {
  FindingKind kind;
  std::string_view predicate;
  std::string_view chart;
};

constexpr std::array<Telling, finding_names.size()> tellings{{
    {FindingKind::leak, "leaks memory", "live"},
    {FindingKind::fragmentation, "fragments the heap", "held"},
    {FindingKind::off_heap_growth, "keeps growing outside the heap", "outside"},
    {FindingKind::resource_leak, "leaks", "resources"},
    {FindingKind::growth, "keeps growing", "memory"},
    {FindingKind::bloat, "holds far more memory than it uses", "account"},
    {FindingKind::retention, "still holds the memory of its peak", "account"},
    {FindingKind::slowdown, "gets slower as it ages", "slowdown"},
    {FindingKind::budget, "is over its budget", ""},
    {FindingKind::regression, "is worse than its baseline", ""},
    {FindingKind::crash, "crashed", ""},
    {FindingKind::hang, "hung", ""},
    {FindingKind::memory_limit, "reached its memory limit", "memory"},
    {FindingKind::error, "had errors", ""},
}};
static_assert(!tellings.back().predicate.empty(), "every kind of finding needs a row");

const Telling& telling_of(FindingKind kind) { return *std::ranges::find(tellings, kind, &Telling::kind); }

bool belongs_to(const Problem& problem, const CellResult& cell, const Finding& finding) {
  const Finding& first = problem.finding();
  return &problem.cell().record.workload == &cell.record.workload && first.kind == finding.kind &&
         first.allowed == finding.allowed && first.measure == finding.measure &&
         first.resource == finding.resource && first.part == finding.part && first.process == finding.process;
}

}  // namespace

std::string Problem::predicate() const {
  if (finding().resource != Part::none) return fmt::format("leaks {}", name_of(finding().resource));
  if (finding().part == Part::runtime_heap) return "keeps growing in its runtime's heap";
  if (finding().part == Part::class_metadata) return "keeps loading classes";
  const std::string& measure = finding().measure;
  return fmt::format("{}{}{}", telling_of(finding().kind).predicate, measure.empty() ? "" : " for ", measure);
}

std::string Problem::scope() const {
  const std::vector<AllocatorPlan>& allocators =
      cell().record.run.plan->allocators_of(cell().record.workload);
  if (cases.size() == allocators.size() && cases.size() > 1) return "under every allocator";
  std::vector<std::string> names;
  for (const AllocatorPlan& allocator : allocators) {
    const auto is_its = [&](const Case& each) { return &each.cell->record.allocator == &allocator; };
    if (std::ranges::any_of(cases, is_its)) names.push_back(allocator.name);
  }
  const std::string last = names.back();
  names.pop_back();
  return fmt::format("under {}{}{}", join(names, ", "), names.empty() ? "" : " and ", last);
}

std::string_view Problem::evidence() const {
  if (finding().is_about_live_blocks()) return finding().measure == "live_blocks_per_call" ? "" : "live";
  if (finding().kind == FindingKind::regression && !cell().record.run.gate->nights.empty()) {
    const std::string& measure = finding().measure;
    if (measure == "allocations_per_call") return "nightlyCount";
    if (measure == "bytes_per_call") return "nightlyBytes";
    if (measure == "resident") return "nightlyMemory";
    // A time is that of a rerun of both builds, if there was one.
    if (measure != "peak_resident")
      return cell().baseline && cell().baseline->time_ratio ? "nightlyRatio" : "nightlyTime";
  }
  if (finding().part == Part::copy_on_write) return "memory";
  if (finding().growth &&
      (finding().growth->what == Grown::runtime_heap || finding().growth->what == Grown::class_metadata))
    return "runtime";
  if (finding().part != Part::none && cell().trends && !cell().trends->lines.outside) return "parts";
  if (finding().measure == "peak_resident") return "memory";
  if (finding().kind == FindingKind::slowdown && !cell().record.workload.has_calls()) return "time";
  if (cell().record.workload.has_linear_memory() && telling_of(finding().kind).chart == "account")
    return "memory";
  const auto* measure = std::ranges::find(budget_measures, finding().measure, &BudgetMeasure::name);
  if (measure != budget_measures.end() && measure->unit == MeasureUnit::seconds) return "time";
  return telling_of(finding().kind).chart;
}

std::vector<Problem> problems_of(const RunResult& result) {
  std::vector<Problem> problems;
  for (const CellResult& cell : result.cells) {
    for (const Finding& finding : cell.findings) {
      auto problem = std::ranges::find_if(
          problems, [&](const Problem& each) { return belongs_to(each, cell, finding); });
      if (problem == problems.end()) problem = problems.emplace(problem);
      problem->cases.push_back({&cell, &finding});
    }
  }
  for (Problem& problem : problems) {
    // While it runs, rates that are alike would change places at every look.
    if (result.record.state == RunState::running) break;
    std::ranges::stable_sort(problem.cases, std::greater(), [](const Problem::Case& each) {
      return each.cell->record.workload.has_calls() ? each.finding->growth_bytes_per_call
                                                    : each.finding->growth_bytes_per_hour;
    });
  }
  std::ranges::stable_partition(problems, [](const Problem& each) { return !each.finding().allowed; });
  return problems;
}

}  // namespace heapsoak
