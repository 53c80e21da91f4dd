#include "analysis/checks/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include "allocators/list.hpp"
#include "analysis/gate/profile.hpp"
#include "analysis/kinds/wasm.hpp"
#include "analysis/memory/memory_case.hpp"
#include "analysis/tune/evidence.hpp"
#include "base/text.hpp"

namespace heapsoak {
namespace {

// By the allocator's own `env`, or by a command's.
std::optional<std::string> variable_of(const CellRecord& cell, const std::string& name) {
  const Settings& terms = cell.run.facts.of(cell.workload).terms;
  if (cell.allocator.env.contains(name)) return cell.allocator.env.at(name);
  return terms.contains("env." + name) ? std::optional(terms.at("env." + name)) : std::nullopt;
}

std::vector<NextStep> next_steps_of(const Finding& finding, const CellRecord& cell) {
  if (cell.workload.has_linear_memory()) return {};
  // Of a watched cell only the largest program's path is known.
  const std::optional<ProgramState>& program = cell.process.state.program;
  if (cell.workload.traits.is_only_watched && program && !program->groups.empty() &&
      finding.process != program->name)
    return {};
  std::vector<NextStep> steps;
  const bool is_waste = finding.kind == FindingKind::fragmentation || finding.kind == FindingKind::bloat ||
                        finding.kind == FindingKind::retention;
  if (finding.kind == FindingKind::growth && cell.workload.traits.is_only_watched)
    steps.push_back(NextStep::learn_why);
  if (finding.kind == FindingKind::leak) steps.push_back(NextStep::find_holder);
  const runtimes::KnownRuntime* runtime = runtimes::find_runtime(finding.runtime);
  if ((finding.part == Part::runtime_heap || finding.part == Part::class_metadata) && runtime != nullptr &&
      runtime->make_profile != nullptr)
    steps.push_back(NextStep::name_script_line);
  if (is_waste) steps.push_back(NextStep::name_pin);
  const WorkloadPlan& workload = cell.workload;
  const bool has_steps =
      workload.traits.has_load || (workload.input_count > 1 && workload.traits.is_reloadable);
  if (has_steps && tune::is_leak(finding)) steps.push_back(NextStep::isolate);
  // In such an image only a runtime that needs no preload can be explained, and nothing can be tuned.
  const WorkloadTraits& traits = workload.traits;
  if (traits.is_read_from_outside && !traits.is_only_watched)
    return runtime != nullptr && !runtime->uses_libc ? steps : std::vector<NextStep>();
  // A trace has no lines.
  if (cell.workload.makes_laps()) steps.clear();
  if (is_waste) steps.push_back(NextStep::tune);
  return steps;
}

}  // namespace

void add_next_steps(CellResult& result) {
  const CellRecord& cell = result.record;
  for (Finding& finding : result.findings) {
    finding.next_steps = next_steps_of(finding, cell);
    const bool fails = !finding.is_advisory && !cell.workload.allows(cell.allocator.name, finding.kind);
    if (fails && finding.kind != FindingKind::error && cell.run.job == JobKind::soak &&
        !cell.workload.traits.is_only_watched && gate::commits_since_baseline(cell, finding))
      finding.next_steps.push_back(NextStep::bisect);
  }
}

bool takes_objects_from_malloc(const CellRecord& cell, const runtimes::KnownRuntime& runtime) {
  const std::string_view setting = runtime.malloc_setting;
  return !setting.empty() && variable_of(cell, std::string(setting.substr(0, setting.find('='))));
}

std::string advice_on_part(Part part, const MemoryCase& it) {
  if (part == Part::runtime_heap) {
    const bool has_option =
        !it.runtime->malloc_setting.empty() && !takes_objects_from_malloc(it.cell, *it.runtime);
    return fmt::format(
        "No allocator will help. {}{}", it.runtime->advice_on_heap,
        has_option ? fmt::format(" With {} its objects are counted here.", it.runtime->malloc_setting) : "");
  }
  if (part == Part::class_metadata)
    return "No allocator will help. Classes go only with their loader, which any one of their objects keeps.";
  if (part == Part::stacks)
    return "No allocator will help. Look for threads that never end or are neither joined nor detached, and for coroutines' stacks that are never unmapped.";
  if (part == Part::shared)
    return "No allocator will help. Shared memory goes only when its last mapping is unmapped, its last descriptor is closed, and its name is removed.";
  if (part == Part::copy_on_write) {
    return "No allocator will help. It stops at one copy for each process. "
           "Keep what is loaded before the fork in a form that reading does not write to, or load it in each worker.";
  }
  const std::span<const Sample> samples = it.subject.samples;
  const Figure halfway = samples.empty() ? Figure() : samples[samples.size() / 2].allocations;
  if (!it.has_own_heap() && halfway && halfway == samples.back().allocations) {
    return "The program does not call malloc, so the allocators under test are never used. Look for mmap without munmap. "
           "If it has an allocator of its own, build it with the system's to have its blocks counted.";
  }
  return "No allocator will help. Look for mmap without munmap, or for an arena that is never reset.";
}

std::string advice_for(FindingKind kind, const CellRecord& cell, std::string_view runtime) {
  if (const std::string_view own = wasm_advice(kind, cell); !own.empty()) return std::string(own);
  if (const runtimes::KnownRuntime* own = runtimes::find_runtime(runtime);
      own != nullptr && kind == FindingKind::leak)
    return fmt::format("No allocator will help. {}", own->advice_on_malloc);
  const KnownAllocator* known = find_known_allocator(cell.allocator.base);
  switch (kind) {
    case FindingKind::leak:
      return "No allocator will help. "
             "Look for blocks that are never freed, or a cache that is still filling.";
    case FindingKind::fragmentation:
      return "In the code, keep long-lived blocks apart from short-lived ones, or use fewer sizes.";
    case FindingKind::bloat:
      return "Another allocator, or a setting of this one, may give it back.";
    case FindingKind::retention: {
      const std::string_view purge = known != nullptr ? known->purge_call : "the allocator's purge";
      const Sample counts = cell.process.state.counts.value_or(Counts{}).sample;
      // The next peak would not use all of it.
      if (!cell.workload.traits.is_only_watched &&
          cell.process.state.latest.resident_bytes.value_or(0) > 2 * counts.peak_live_bytes.value_or(0))
        return fmt::format("That is far more than the peak needs. Call {} after each peak.", purge);
      return fmt::format("It is harmless if the peak comes again. Otherwise call {} after it.", purge);
    }
    case FindingKind::slowdown:
      return "If every allocator slows down, look for a structure that grows or ages. "
             "If only some do, their free lists are growing: try one of the others.";
    case FindingKind::crash:
      return "Try the code under ASan. If only some allocators crash, suspect a use after free or an overflow.";
    default:
      return "Compare a heap profile from early in the run with one from late in it.";
  }
}

}  // namespace heapsoak
