#pragma once

#include "analysis/verdict/decision.hpp"

// Every rule, in the order in which they are applied: its name, the claim that it is about, the case that it
// is given, and the question that it answers. Each is a function of that name in `analysis/rules/`.
// clang-format off
#define HEAPSOAK_RULES(RULE) \
  RULE(own_end,          survived, CellCase,    "Has its process ended in a fault, a hang or at a limit?") \
  RULE(twin,             survived, CellCase,    "Has the counting twin failed?") \
  RULE(young_copy,       survived, CellCase,    "Has a young copy crashed?") \
  RULE(worker_crashes,   survived, CellCase,    "Has another of its processes died of a fault?") \
  RULE(worker_exits,     survived, CellCase,    "Do most exits of its workers fail?") \
  RULE(reloads,          worked,   CellCase,    "Could its module be reloaded?") \
  RULE(calls,            worked,   CellCase,    "Were calls made, and did they succeed?") \
  RULE(started,          worked,   CellCase,    "Has the program become ready?") \
  RULE(neighbours,       worked,   CellCase,    "Has one of its services, or its `setup`, failed?") \
  RULE(load_runs,        worked,   CellCase,    "Does the load keep failing?") \
  RULE(lock_cycle,       worked,   CellCase,    "Do its threads wait for each other's locks?") \
  RULE(load_reaches,     worked,   CellCase,    "Does the load reach the program?") \
  RULE(replies,          worked,   CellCase,    "Are most of its HTTP replies errors?") \
  RULE(progress,         worked,   CellCase,    "Has it stopped working for its load?") \
  RULE(engine_client,    seen,     CellCase,    "Is the command only the client of a container engine?") \
  RULE(counts,           seen,     CellCase,    "Are its allocations counted, or is only its size seen?") \
  RULE(budgets,          budget,   CellCase,    "Is a figure over its budget?") \
  RULE(ceiling,          level,    MemoryCase,  "Is it below the ceiling that it was given?") \
  RULE(known_sites,      level,    MemoryCase,  "How much of its growth is at sites that are known?") \
  RULE(runtime_garbage,  level,    MemoryCase,  "Do collections free live bytes?") \
  RULE(batch,            level,    MemoryCase,  "Were the live bytes a batch that was freed?") \
  RULE(cache,            level,    MemoryCase,  "Do the live bytes close on a ceiling?") \
  RULE(filled_container, level,    MemoryCase,  "Has a container that doubled stopped filling?") \
  RULE(runtime_tables,   level,    MemoryCase,  "Do the live bytes only follow a runtime's own heap?") \
  RULE(leak,             level,    MemoryCase,  "Do the live bytes or blocks keep rising?") \
  RULE(low_points,       level,    MemoryCase,  "Do the low points of the live bytes keep rising?") \
  RULE(clean_files,      level,    MemoryCase,  "Is the growth in pages that the kernel can drop?") \
  RULE(fixed_segment,    level,    MemoryCase,  "Is shared memory of a fixed size being touched?") \
  RULE(shared_memory,    level,    MemoryCase,  "Does shared memory keep rising?") \
  RULE(runtime_room,     level,    MemoryCase,  "Is a runtime touching what it has set aside?") \
  RULE(runtime_heap,     level,    MemoryCase,  "Does each collection leave more?") \
  RULE(class_metadata,   level,    MemoryCase,  "Does each collection leave more classes?") \
  RULE(copied_pages,     level,    MemoryCase,  "Do forked processes keep copying what they share?") \
  RULE(stacks,           level,    MemoryCase,  "Do the stacks keep rising?") \
  RULE(private_mappings, level,    MemoryCase,  "Does other memory outside the allocator keep rising?") \
  RULE(decay,            level,    MemoryCase,  "Has the allocator yet to give freed pages back?") \
  RULE(array,            level,    MemoryCase,  "Are blocks that it already has being touched?") \
  RULE(fragmentation,    level,    MemoryCase,  "Does the allocator hold ever more than is live?") \
  RULE(resident_size,    level,    MemoryCase,  "Does the rest of its size keep rising?") \
  RULE(resource_counts,  level,    MemoryCase,  "Do descriptors, mappings, threads, processes or goroutines keep rising?") \
  RULE(raised_before,    level,    MemoryCase,  "Is growth that was found earlier shown to have ended?") \
  RULE(slow_rise,        level,    MemoryCase,  "Would a steady rise count at ten times the age?") \
  RULE(worker_turns,     level,    MemoryCase,  "Is the swing that of workers which grow and are replaced?") \
  RULE(noise,            level,    MemoryCase,  "Does noise leave room for growth of a quarter?") \
  RULE(bound,            level,    MemoryCase,  "What steady growth is ruled out?") \
  RULE(samples,          level,    TrendCase,   "Has it run beyond its warm-up, or made enough laps?") \
  RULE(recycled_workers, level,    TrendCase,   "Do workers leak until they are replaced?") \
  RULE(waste,            level,    TrendCase,   "Does the allocator hold far more than is live?") \
  RULE(slowdown,         speed,    TrendCase,   "Are its calls slower than a young copy's?") \
  RULE(lasting,          level,    LiveCase,    "Has a finding of a soak that goes on lasted?") \
  RULE(older_process,    level,    ClosingCase, "Was an earlier process judged for longer?") \
  RULE(baseline,         baseline, ClosingCase, "Is it worse than its baseline?") \
  RULE(work_served,      worked,   ClosingCase, "Has it served under half of what its baseline did?") \
  RULE(before_restart,   survived, ClosingCase, "Does a finding or a doubt of an earlier process stand?") \
  RULE(memory_kills,     survived, ClosingCase, "Has the kernel killed its processes for want of memory?") \
  RULE(second_run,       survived, ClosingCase, "Did it fail while it was explained?") \
  RULE(explained_sites,  level,    ClosingCase, "Does the explanation show growth that the soak did not?") \
  RULE(isolated_cause,   level,    ClosingCase, "Has a cause been proved for a rise that was too slow to judge?") \
  RULE(trials,           survived, ClosingCase, "Did it fail in a trial as it stands?") \
  RULE(whole_run,        worked,   ClosingCase, "Was the run interrupted?")
// clang-format on

namespace heapsoak {

struct CellCase;
struct TrendCase;
struct MemoryCase;
struct LiveCase;
struct ClosingCase;

namespace rules {
#define HEAPSOAK_DECLARE_RULE(name, claim, Case, question) \
  void name(Case& it);  // NOLINT(bugprone-macro-parentheses)
HEAPSOAK_RULES(HEAPSOAK_DECLARE_RULE)
#undef HEAPSOAK_DECLARE_RULE
}  // namespace rules

#define HEAPSOAK_ROW(name, claim, Case, question) Rule{#name, Claim::claim, question},
inline constexpr std::array every_rule{HEAPSOAK_RULES(HEAPSOAK_ROW)};
#undef HEAPSOAK_ROW

// Applies the rules that take this sort of case.
template <typename Case>
void apply_rules(Case& it) {
  const Rule* rule = every_rule.data();
  const auto apply = [&]<typename Taken>(void (*function)(Taken&)) {
    if constexpr (std::is_same_v<Taken, Case>) {
      it.rule = rule;
      function(it);
    }
    ++rule;
  };
#define HEAPSOAK_APPLY(name, claim, Case, question) apply(rules::name);
  HEAPSOAK_RULES(HEAPSOAK_APPLY)
#undef HEAPSOAK_APPLY
}

}  // namespace heapsoak
