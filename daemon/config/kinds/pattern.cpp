#include "config/kinds/pattern.hpp"

#include "base/log.hpp"
#include "config/pattern/read_pattern.hpp"
#include "config/plan.hpp"

namespace heapsoak {

PatternPlan PatternPlan::read(const Value& item, const Value& source, WorkloadPlan& workload) {
  item.reject_keys({"params", "inputs", "arena"}, "only a module takes this, and a pattern does not");
  const auto compiled = std::make_shared<CompiledPattern>(read_pattern(source));
  if (workload.threads > 1 && !compiled->program.thread_groups.empty())
    item.require("threads").reject("a pattern that has `threads` of its own runs as one copy");
  // Waiting for a turn would add to the idle time.
  if (compiled->longest_idle_seconds > 0) workload.schedule = Schedule::free;
  return {.compiled = compiled};
}

WorkloadTraits PatternPlan::traits() const {
  return {.ages_differ_because = compiled ? why_ages_differ(compiled->program) : ""};
}

void PatternPlan::check_limits(const WorkloadPlan& workload, const Plan& plan) const {
  for (const std::string& warning : compiled->warnings) log::warn(warning);
  heapsoak::check_limits(*compiled, workload.threads, plan.memory_limit, plan.call_timeout);
}

}  // namespace heapsoak
