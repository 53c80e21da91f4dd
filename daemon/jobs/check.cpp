#include "jobs/check.hpp"

#include "base/inherited.hpp"
#include "base/machine.hpp"
#include "config/phases.hpp"
#include "config/read_plan.hpp"
#include "supervisor/prepare/preflight.hpp"

namespace heapsoak {

PlanFacts check_plan(const Plan& plan, std::vector<std::string>& warnings) {
  raise_descriptor_limit(descriptors_needed(plan, most_processes_at_once(plan, describe_machine().cores)));
  check_for_soak(plan);
  EventLoop loop;
  PlanFacts facts;
  run_preflight(loop, {plan, private_dir()}, prepare_workloads(plan, facts), Strictness::any_failure, facts,
                warnings);
  return facts;
}

}  // namespace heapsoak
