#include "analysis/explained.hpp"

#include <fmt/format.h>

#include "analysis/judge.hpp"

namespace heapsoak::explain {
namespace {

constexpr std::int64_t least_lost_bytes = 1 * kib;

bool is_about(const Explanation& explanation, const CellResult& cell) {
  return cell.record.workload.name == explanation.workload &&
         cell.record.allocator.name == explanation.allocator;
}

}  // namespace

const CellResult* ExplainResult::cell_of(const Explanation& explanation) const {
  const auto cell =
      std::ranges::find_if(run.cells, [&](const CellResult& each) { return is_about(explanation, each); });
  return cell != run.cells.end() ? &*cell : nullptr;
}

ExplainResult judge_explanations(const RunRecord& run, const Explanations& explanations) {
  ExplainResult result{judge_run(run), explanations};
  for (CellResult& cell : result.run.cells) {
    const auto own =
        std::ranges::find_if(explanations, [&](const Explanation& each) { return is_about(each, cell); });
    const bool is_whole = own != explanations.end() && !own->is_interrupted;
    if (!is_whole && run.state == RunState::completed)
      cell.doubts.emplace_back("The explanation was interrupted.");
    if (own != explanations.end() && own->lately_lost_bytes >= least_lost_bytes && run.plan->checks.trend &&
        !cell.has(FindingKind::leak)) {
      cell.findings.push_back(
          {.kind = FindingKind::leak,
           .message = fmt::format(
               "Nothing points to {} that it allocated in the later half of a census of {}.",
               format_bytes(static_cast<double>(own->lately_lost_bytes)), format_seconds(own->seconds)),
           .advice = "No allocator will help. Free those blocks before their last pointer goes."});
    }
    if (own != explanations.end() && own->steady_heap_gain_bytes > 0 && run.plan->checks.trend &&
        !cell.has(FindingKind::off_heap_growth)) {
      cell.findings.push_back(
          {.kind = FindingKind::off_heap_growth,
           .message = fmt::format(
               "Its runtime's heap held more after each forced collection than after the last, and gained {} in a profile of {}.",
               format_bytes(static_cast<double>(own->steady_heap_gain_bytes)), format_seconds(own->seconds)),
           .advice =
               "No allocator will help. Let go of those objects, or give a `ceiling` if they are a cache.",
           .part = "runtime_heap"});
    }
    settle_verdict(cell);
  }
  settle_verdict(result.run);
  return result;
}

}  // namespace heapsoak::explain
