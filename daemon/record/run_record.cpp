#include "record/run_record.hpp"

namespace heapsoak {

void Reloads::note(const ReloadMark& mark) {
  marks.push_back(mark);
  if (++counts.done > static_cast<std::int64_t>(most_marks))
    std::erase_if(marks, [](const ReloadMark& each) { return !each.new_build; });
  if (marks.size() > most_marks) marks.erase(marks.begin());
}

std::vector<CellRecord> cells_of(const RunRecord& run) {
  std::map<std::pair<std::string_view, std::string_view>, const ProcessRecord*> latest;
  std::map<std::pair<std::string_view, std::int64_t>, const ProcessRecord*> twins;
  for (const ProcessRecord& process : run.processes) {
    if (process.role == Role::twin) twins[{process.workload, process.state.group}] = &process;
    if (process.role == Role::timed) latest[{process.workload, process.allocator}] = &process;
  }
  std::vector<CellRecord> cells;
  for (const WorkloadPlan& workload : run.plan->workloads) {
    for (const AllocatorPlan& allocator : run.plan->allocators_of(workload)) {
      const ProcessRecord* process = latest[{workload.name, allocator.name}];
      if (process == nullptr) continue;
      const ProcessRecord* twin =
          workload.is_countable() ? twins[{workload.name, process->state.group}] : nullptr;
      const std::optional<ProgramState>& program = process->state.program;
      const bool counts_itself =
          workload.counted_in_place() && (!program || program->uncounted_because.empty());
      cells.push_back({run, workload, allocator, *process, counts_itself ? process : twin});
    }
  }
  return cells;
}

}  // namespace heapsoak
