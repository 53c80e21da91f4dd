// The rules about whether what was measured is what did the work.
#include <fmt/core.h>

#include "analysis/kinds/trace.hpp"
#include "analysis/kinds/wasm.hpp"
#include "analysis/verdict/cases.hpp"
#include "runtimes/list.hpp"

namespace heapsoak::rules {
namespace {

// As a static Go program, which has no malloc.
bool has_only_runtimes_heap(const CellRecord& cell) {
  const std::optional<ProgramState>& program = cell.process.state.program;
  const runtimes::KnownRuntime* runtime = program ? runtimes::find_runtime(program->runtime) : nullptr;
  return runtime != nullptr && !runtime->uses_libc && program->heap_unread_because.empty();
}

std::vector<std::string> notes_on_watched_heap(const CellRecord& cell) {
  std::vector<std::string> notes;
  const std::optional<ProgramState>& program = cell.process.state.program;
  if (cell.workload.traits.is_only_watched && program && !program->allocator.empty() &&
      program->allocator != cell.allocator.name)
    notes.push_back(
        fmt::format("Its allocator is now {}. The cell takes that name when the config is next read.",
                    program->allocator));
  if (cell.counting == nullptr && !has_only_runtimes_heap(cell))
    notes.push_back(fmt::format("Its heap is not read, since {}.", program->uncounted_because));
  return notes;
}

std::vector<std::string> notes_on_counts(const CellRecord& cell) {
  const ProcessState& state = cell.process.state;
  std::vector<std::string> notes;
  if (cell.counting == nullptr && state.program) {
    notes.push_back(fmt::format(
        "Allocations are not counted{}: {}. {} is judged.",
        cell.allocator.is_built_in() ? "" : ", and this cell's allocator does not serve the program",
        state.program->uncounted_because,
        has_only_runtimes_heap(cell) ? "Its runtime's own heap" : "Only its resident size"));
  } else if (cell.counting == nullptr) {
    notes.push_back(
        fmt::format("Allocations are not counted: {}.", cell.workload.traits.uncountable_because));
  } else if (cell.counting == &cell.process && cell.workload.has_calls()) {
    notes.emplace_back("Allocations are counted in this process, so its times include the counting.");
  }
  if (cell.workload.has_calls() && state.end && state.counts &&
      state.counts->sample.calls() < state.latest.calls()) {
    notes.push_back(fmt::format("The counts cover the first {} of {}.",
                                format_count(state.counts->sample.calls()),
                                format_count(state.latest.calls(), "call")));
  }
  if (const std::string cause = frees_unknown_because(cell); !cause.empty()) {
    notes.push_back(fmt::format(
        "Live bytes and frees are not known, because the program reaches its allocator in a way that is not counted: {}.",
        cause));
  } else if (state.counts && !state.counts->sample.live_bytes) {
    notes.emplace_back("Live bytes are not known, because the allocator has no malloc_usable_size.");
  }
  return notes;
}

}  // namespace

void engine_client(CellCase& it) {
  if (it.program() == nullptr || it.program()->engine_client.empty()) return;
  it.doubt(
      fmt::format("Only {} was measured, which asks an engine to run the work elsewhere. "
                  "Run the program itself, or `heapsoak watch` the container's cgroup.",
                  it.program()->engine_client));
}

// A process that shows only its resident size can pass, with a note and a wider bound.
void counts(CellCase& it) {
  const CellRecord& cell = it.cell;
  const bool knows_live_bytes = cell.counting != nullptr && frees_unknown_because(cell).empty();
  it.decide(knows_live_bytes ? Outcome::pass : Outcome::note);
  for (const std::vector<std::string>& notes :
       {it.program() != nullptr ? it.program()->notes : std::vector<std::string>(),
        cell.workload.traits.is_read_from_outside ? notes_on_watched_heap(cell) : notes_on_counts(cell),
        notes_on_wasm(cell, it.measures), notes_on_replay(cell)})
    std::ranges::copy(notes, std::back_inserter(it.judgement.notes));
}

}  // namespace heapsoak::rules
