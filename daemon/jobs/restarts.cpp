#include "jobs/restarts.hpp"

#include <fmt/format.h>

#include "base/log.hpp"
#include "base/text.hpp"

namespace heapsoak {

void warn_of_restarts(const Plan& plan, std::string_view job) {
  std::vector<std::string> programs;
  for (const WorkloadPlan& workload : plan.workloads) {
    if (!workload.has_calls() && !workload.traits.has_own_data) programs.push_back(workload.name);
  }
  if (programs.empty()) return;
  log::warn(
      fmt::format("`{}` starts and stops {} many times, against the same files, databases and services, and "
                  "resets nothing in between. Give it data that you can spare, or press Ctrl-C now.",
                  job, join(programs, ", ")));
}

}  // namespace heapsoak
