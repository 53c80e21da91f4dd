#include "analysis/checks/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include "allocators/list.hpp"
#include "analysis/kinds/wasm.hpp"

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
     "No allocator will help: Python keeps its small objects in arenas of its own. "
     "Compare two tracemalloc snapshots to find the Python line, or set PYTHONMALLOC=malloc to have those objects counted here.",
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
    {"php",
     "No allocator will help: PHP has a heap of its own. Set USE_ZEND_ALLOC=0 to have it counted here.",
     "PHP takes persistent data and extensions' memory from malloc; the sites tell which."},
    {"jvm",
     "No allocator will help: the JVM has a heap of its own, which grows up to -Xmx even without a leak. "
     "Compare two runs of jcmd GC.class_histogram.",
     "The JVM takes direct buffers and its own tables from malloc. "
     "Start it with -XX:NativeMemoryTracking=summary to see which grows."},
}};

std::string try_settings(const KnownAllocator& allocator) {
  if (allocator.settings_to_try.empty()) return "Try another allocator.";
  return fmt::format("Try another allocator, or add a variant of this one with {}.",
                     allocator.settings_to_try);
}

}  // namespace

std::string advice_for(FindingKind kind, const CellRecord& cell) {
  if (const std::string_view own = wasm_advice(kind, cell); !own.empty()) return std::string(own);
  const std::string runtime = cell.process.state.program.value_or(ProgramState{}).runtime;
  const auto* heap = std::ranges::find(runtime_heaps, runtime, &RuntimeHeap::runtime);
  if (heap != runtime_heaps.end()) {
    if (kind == FindingKind::off_heap_growth && !heap->outside_malloc.empty())
      return std::string(heap->outside_malloc);
    if (kind == FindingKind::leak) return fmt::format("No allocator will help. {}", heap->inside_malloc);
  }
  const KnownAllocator* known = find_known_allocator(cell.allocator.base);
  const KnownAllocator allocator =
      known != nullptr ? *known : KnownAllocator{.purge_call = "the allocator's purge"};
  switch (kind) {
    case FindingKind::leak:
      return "No allocator will help. "
             "Look for blocks that are never freed, or a container that is never emptied. "
             "If this is a cache that has yet to fill, run for longer.";
    case FindingKind::fragmentation:
      return try_settings(allocator) +
             " In the code, keep long-lived blocks apart from short-lived ones, or use fewer sizes.";
    case FindingKind::off_heap_growth:
      return "No allocator will help. "
             "Look for mmap without munmap, threads that are never joined, an arena that is never reset, or a language runtime's own heap.";
    case FindingKind::bloat:
      return try_settings(allocator);
    case FindingKind::retention:
      return fmt::format("It is harmless if the peak comes again. Otherwise call {} after it.",
                         allocator.purge_call);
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
