#include "jobs/check.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/plan_flags.hpp"
#include "export/kinds/descriptions.hpp"
#include "export/wording.hpp"

namespace heapsoak::cli {
namespace {

std::string counting_of(const WorkloadPlan& workload) {
  if (workload.traits.is_read_from_outside) return "from outside";
  if (!workload.is_countable()) return "none: " + workload.traits.uncountable_because;
  return workload.has_twin() ? "by a twin" : "in place";
}

ExitStatus check(const Arguments& arguments) {
  const Plan plan = plan_from(arguments);
  std::vector<std::string> warnings;
  const PlanFacts facts = check_plan(plan, warnings);
  for (const std::string& warning : warnings) log::warn(warning);
  wording::Table rows{{"workload", "allocator", "version", "threads", "schedule", "inputs", "counts"}};
  for (const WorkloadPlan& workload : plan.workloads) {
    fmt::print("{}", describe_before_run(workload));
    const std::string pace = workload.rate ? fmt::format(", {}/s", format_number(*workload.rate)) : "";
    for (const AllocatorPlan& allocator : plan.allocators_of(workload)) {
      const std::string& version = facts.of(workload, allocator).version;
      rows.push_back(
          {wording::name(workload.name), wording::name(allocator.name), version.empty() ? "-" : version,
           workload.has_calls() ? format_count(workload.threads) : "-",
           std::string(name_of(workload.schedule)) + pace,
           workload.input_count > 0 ? format_count(workload.input_count) : "-", counting_of(workload)});
    }
  }
  fmt::print("{}\n{} would run {}, {} at a time, with a memory limit of {} each.\n",
             format_table(rows, "lllrlrl"), format_count(rows.size() - 1, "cell"), describe_length(plan),
             plan.jobs, format_bytes(static_cast<double>(plan.memory_limit)));
  if (!plan.duration && !plan.calls) fmt::print("That suits `serve`; `run` needs `duration` or `calls`.\n");
  return ExitStatus::pass;
}

}  // namespace

Command check_command() {
  return {"check", "Validate a config, and print the cells that would run", plan_options(),
          "It proves each allocator, sets each workload up once, and describes patterns and traces.\n"
          "A command that has a readiness check is started, without its load, and stopped once it is ready.\n"
          "It makes no calls and writes no files.\n"
          "Exit status: 0 valid, 2 not.",
          check};
}

}  // namespace heapsoak::cli
