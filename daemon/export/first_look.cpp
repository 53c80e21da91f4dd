#include "export/first_look.hpp"

#include <fmt/format.h>

#include "analysis/measures.hpp"
#include "base/text.hpp"
#include "config/masking.hpp"
#include "export/wording.hpp"

namespace heapsoak {

std::string render_first_look(const CellRecord& cell) {
  const Sample& sample = cell.process.samples.all().back();
  const ProgramState program = cell.process.state.program.value_or(ProgramState{});
  const ResidentAccountParts heap = account_of(sample, sample.live_bytes);
  std::string allocator = cell.allocator.name;
  for (const auto& [name, value] : masked_settings(cell.allocator.env))
    allocator += fmt::format(" {}={}", name, value);
  std::string text = wording::wrapped(
      fmt::format("{} on {}: {} resident in {}, of a limit of {}.", cell.workload.name, allocator,
                  wording::bytes(sample.resident_bytes),
                  program.processes == 1 ? "1 process" : format_count(program.processes) + " processes",
                  format_bytes(static_cast<double>(memory_limit_of(cell)))));
  wording::Table rows;
  std::int64_t rest = sample.resident_bytes.value_or(0);
  const auto add = [&](const std::string& name, Figure bytes, const std::string& remark = "") {
    if (bytes.value_or(0) > 0) rows.push_back({"  " + name, wording::bytes(bytes), remark});
    rest -= bytes.value_or(0);
  };
  add("heap, in use", heap.live);
  if (heap.held_not_live.value_or(0) > 0)
    add("heap, free", heap.held_not_live,
        fmt::format("{}% of the heap", 100 * *heap.held_not_live / *heap.held));
  add("stacks", sample.stack_bytes);
  add("code", sample.code_bytes);
  add("mapped files", sample.file_bytes);
  add("shared memory", sample.shared_bytes);
  add(heap.live ? "other mappings" : "heap and other mappings", rest);
  add("swapped out", sample.swapped_bytes, "not resident");
  add("unmapped shared memory", sample.unmapped_shared_bytes, "not resident");
  add("its whole cgroup", program.cgroup_bytes, "with the page cache and the kernel's own");
  text += format_table(rows, "lrl");
  if (!program.uncounted_because.empty())
    text += wording::wrapped(fmt::format("Its heap is not read, since {}.", program.uncounted_because));
  if (program.uncounted_because.empty() && !heap.live)
    text += "Its heap could not be read at the first look, which has a second.\n";
  for (const std::string& note : program.notes) text += wording::wrapped(note);
  return text + '\n';
}

}  // namespace heapsoak
