#include "analysis/record.hpp"

#include <tuple>

namespace heapsoak {

std::vector<CellRecord> cells_of(const RunRecord& run) {
  std::map<std::tuple<std::string_view, std::string_view, Role>, const ProcessRecord*> latest;
  for (const ProcessRecord& process : run.processes) {
    const std::string_view allocator = process.role == Role::twin ? std::string_view() : process.allocator;
    latest[{process.workload, allocator, process.role}] = &process;
  }
  std::vector<CellRecord> cells;
  for (const WorkloadPlan& workload : run.plan.workloads) {
    const ProcessRecord* twin =
        workload.uncountable_because.empty() ? latest[{workload.name, "", Role::twin}] : nullptr;
    for (const AllocatorPlan& allocator : run.plan.allocators_of(workload)) {
      const ProcessRecord* process = latest[{workload.name, allocator.name, Role::timed}];
      if (process == nullptr) continue;
      const std::optional<ProgramState>& program = process->state.program;
      const bool counts_itself =
          workload.counted_in_place() && (!program || program->uncounted_because.empty());
      cells.push_back({run, workload, allocator, *process, counts_itself ? process : twin});
    }
  }
  return cells;
}

}  // namespace heapsoak
