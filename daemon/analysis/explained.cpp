#include "analysis/explained.hpp"

#include "analysis/judge.hpp"

namespace heapsoak::explain {
namespace {

bool is_about(const Explanation& explanation, const CellRecord& cell) {
  return cell.workload.name == explanation.workload && cell.allocator.name == explanation.allocator;
}

}  // namespace

const CellResult* ExplainResult::cell_of(const Explanation& explanation) const {
  const auto cell = std::ranges::find_if(
      run.cells, [&](const CellResult& each) { return is_about(explanation, each.record); });
  return cell != run.cells.end() ? &*cell : nullptr;
}

ExplainResult judge_explanations(const RunRecord& run, const Explanations& explanations) {
  const auto later_runs_of = [&](const CellRecord& cell) {
    const auto own =
        std::ranges::find_if(explanations, [&](const Explanation& each) { return is_about(each, cell); });
    return LaterRuns{.is_explained = true, .explanation = own != explanations.end() ? &*own : nullptr};
  };
  return {judge_run(run, later_runs_of), explanations};
}

}  // namespace heapsoak::explain
