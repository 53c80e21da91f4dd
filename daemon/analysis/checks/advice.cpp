#include "analysis/checks/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include "allocators/list.hpp"
#include "analysis/kinds/wasm.hpp"
#include "analysis/memory/memory_case.hpp"
#include "base/text.hpp"

namespace heapsoak {
namespace {

// What to do about growth in a language runtime's objects, by where they are kept.
struct RuntimeHeap {
  std::string_view runtime;
  std::string_view outside_malloc;
  std::string_view inside_malloc;
};

constexpr std::array<RuntimeHeap, 6> runtime_heaps{{
    {"python",
     "No allocator will help: Python keeps its small objects in arenas of its own, which tracemalloc follows.",
     "Python takes its larger objects and its containers' tables from malloc, so the sites name the interpreter or an extension. "
     "Compare two tracemalloc snapshots to find the Python line."},
    {"node",
     "No allocator will help: Node keeps JavaScript objects in V8's own heap. "
     "Start it with --heapsnapshot-signal=SIGUSR2, and compare an early snapshot with a late one. "
     "If V8 is only using the room that it has, a lower --max-old-space-size ends the growth.",
     "Node takes Buffers and add-ons' memory from malloc. "
     "Compare an early heap snapshot with a late one to find what holds on to them."},
    {"perl", "",
     "Perl takes its values from malloc, so the sites name the interpreter or an XS module. "
     "Look for a global hash or array that only grows, and for circular references, which Scalar::Util::weaken breaks."},
    {"ruby",
     "No allocator will help: Ruby keeps its objects in pages of its own. "
     "Compare two dumps from ObjectSpace.dump_all.",
     "Ruby takes the contents of strings, arrays and hashes from malloc. "
     "Compare two dumps from ObjectSpace.dump_all."},
    {"php", "No allocator will help: PHP has a heap of its own.",
     "PHP takes persistent data and extensions' memory from malloc; the sites tell which."},
    {"jvm",
     "No allocator will help. Compare two runs of jcmd GC.class_histogram, which also collects all garbage first.",
     "The JVM and its native libraries take direct buffers, compressors and their own tables from malloc. "
     "Look for an object that is never closed, and so keeps its native memory until it is collected."},
}};

// By the allocator's own `env`, or by a command's.
std::optional<std::string> variable_of(const CellRecord& cell, const std::string& name) {
  const Settings& terms = cell.run.facts.of(cell.workload).terms;
  if (cell.allocator.env.contains(name)) return cell.allocator.env.at(name);
  return terms.contains("env." + name) ? std::optional(terms.at("env." + name)) : std::nullopt;
}

bool is_set(const CellRecord& cell, std::string_view setting) {
  return variable_of(cell, std::string(setting.substr(0, setting.find('=')))).has_value();
}

std::string with_option(std::string_view advice, const CellRecord& cell, std::string_view runtime) {
  const std::string_view setting = runtime == "python" ? "PYTHONMALLOC=malloc"
                                   : runtime == "php"  ? "USE_ZEND_ALLOC=0"
                                                       : "";
  if (setting.empty() || is_set(cell, setting)) return std::string(advice);
  return fmt::format("{} With {} its objects are counted here.", advice, setting);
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
  if (finding.part == Part::runtime_heap && has_profiler(finding.runtime))
    steps.push_back(NextStep::name_script_line);
  if (is_waste) steps.push_back(NextStep::name_pin);
  // A trace has no lines.
  if (cell.workload.makes_laps()) steps.clear();
  if (is_waste) steps.push_back(NextStep::tune);
  return steps;
}

}  // namespace

void add_next_steps(CellResult& result) {
  for (Finding& finding : result.findings) finding.next_steps = next_steps_of(finding, result.record);
}

std::string advice_on_part(Part part, const MemoryCase& it) {
  const std::string& runtime = it.subject.group.runtime;
  const auto* heap = std::ranges::find(runtime_heaps, runtime, &RuntimeHeap::runtime);
  if (part == Part::runtime_heap) return with_option(heap->outside_malloc, it.cell, runtime);
  if (part == Part::stacks)
    return "No allocator will help. Look for threads that never end, or that end and are neither joined nor detached.";
  if (part == Part::shared)
    return "No allocator will help. Shared memory goes only when its last mapping is unmapped, its last descriptor is closed, and its name is removed.";
  if (part == Part::copy_on_write) {
    return "No allocator will help. It stops at one copy for each process. "
           "Keep what is loaded before the fork in a form that reading does not write to, or load it in each worker.";
  }
  const std::span<const Sample> samples = it.subject.samples;
  const Figure halfway = samples.empty() ? Figure() : samples[samples.size() / 2].allocations;
  if (halfway && halfway == samples.back().allocations) {
    return "The program does not call malloc, so the allocators under test are never used. Look for mmap without munmap. "
           "If it has an allocator of its own, build it with the system's to have its blocks counted.";
  }
  return "No allocator will help. Look for mmap without munmap, or for an arena that is never reset.";
}

std::string advice_for(FindingKind kind, const CellRecord& cell, std::string_view runtime) {
  if (const std::string_view own = wasm_advice(kind, cell); !own.empty()) return std::string(own);
  const auto* heap = std::ranges::find(runtime_heaps, runtime, &RuntimeHeap::runtime);
  if (heap != runtime_heaps.end()) {
    if (kind == FindingKind::leak) return fmt::format("No allocator will help. {}", heap->inside_malloc);
  }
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
