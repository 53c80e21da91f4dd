#include "export/first_look.hpp"

#include <fmt/format.h>

#include "analysis/measures.hpp"
#include "base/text.hpp"
#include "config/masking.hpp"
#include "export/wording.hpp"

namespace heapsoak {
namespace {

// A glance may have come after it.
const Sample& last_look_at(const CellRecord& cell) {
  const Sample* full = last_with_parts(cell.process.samples.all());
  return full != nullptr ? *full : cell.process.samples.all().back();
}

}  // namespace

doc::Sheet where_memory_is(const CellRecord& cell) {
  const Sample& sample = last_look_at(cell);
  const ResidentAccountParts heap = account_of(sample, sample.live_bytes);
  wording::Table rows{{"where", "size", ""}};
  std::int64_t rest = sample.resident_bytes.value_or(0);
  const auto add = [&](const std::string& name, Figure bytes, const std::string& remark = "") {
    if (bytes.value_or(0) > 0) rows.push_back({name, wording::bytes(bytes), remark});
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
  add("its whole cgroup", cell.process.state.program.value_or(ProgramState{}).cgroup_bytes,
      "with the page cache and the kernel's own");
  return {rows, "lrl"};
}

std::string render_first_look(const CellRecord& cell) {
  const Sample& sample = last_look_at(cell);
  const ProgramState program = cell.process.state.program.value_or(ProgramState{});
  std::string allocator = cell.allocator.name;
  for (const auto& [name, value] : masked_settings(cell.allocator.env))
    allocator += fmt::format(" {}={}", name, value);
  const std::string summary =
      fmt::format("{} on {}: {} resident at first, in {}, of a limit of {}.", cell.workload.name, allocator,
                  wording::bytes(sample.resident_bytes),
                  program.processes == 1 ? "1 process" : format_count(program.processes) + " processes",
                  format_bytes(static_cast<double>(memory_limit_of(cell))));
  std::vector<std::string> notes = program.notes;
  if (!program.uncounted_because.empty()) {
    notes.push_back(fmt::format("Its heap is not read, since {}.", program.uncounted_because));
  } else if (!account_of(sample, sample.live_bytes).live) {
    notes.emplace_back(
        "Its heap was not read within the second that the first look may take. Later looks try again.");
  }
  return doc::as_text({doc::Sentence{wording::name(summary)}, where_memory_is(cell), doc::Items{notes}},
                      doc::terminal_width()) +
         (notes.empty() ? "" : "\n");
}

}  // namespace heapsoak
