#include <cmath>

#include "base/inherited.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/plan_flags.hpp"
#include "config/phases.hpp"
#include "config/read_command.hpp"
#include "export/wording.hpp"
#include "supervisor/prepare/preflight.hpp"
#include "supervisor/prepare/prepared_workload.hpp"

namespace heapsoak::cli {
namespace {

void try_everything(Plan& plan) {
  EventLoop loop;
  const Launcher launcher{plan, private_dir()};
  const PreparedWorkloads prepared = prepare_workloads(plan);
  std::vector<std::string> warnings;
  try_all(loop, launcher, plan, Strictness::any_failure, warnings);
  for (const std::string& warning : warnings) log::warn(warning);
}

std::string counting_of(const WorkloadPlan& workload) {
  if (!workload.uncountable_because.empty()) return "none: " + workload.uncountable_because;
  return workload.has_twin() ? "by a twin" : "in place";
}

std::string describe_pools(const WorkloadPlan& workload) {
  wording::Table rows{{"pool", "blocks at start", "bytes at start", "blocks when full", "bytes when full"}};
  std::string notes;
  double live_at_start = 0;
  double live_when_full = 0;
  for (const PoolForecast& pool : workload.pattern->pools) {
    rows.push_back({wording::name(pool.name)});
    for (const PoolContent& content : {pool.at_start, pool.when_full}) {
      rows.back().push_back(format_count(std::llround(content.blocks * workload.threads)));
      rows.back().push_back(format_bytes(content.bytes * workload.threads));
    }
    if (!pool.note.empty()) notes += fmt::format("{}: {}\n", wording::name(pool.name), pool.note);
    if (pool.on_heap) {
      live_at_start += pool.at_start.bytes * workload.threads;
      live_when_full += pool.when_full.bytes * workload.threads;
    } else {
      notes += fmt::format("{}: Its blocks come from mmap, and are not among the heap's live bytes.\n",
                           wording::name(pool.name));
    }
  }
  return fmt::format("{}: expected live bytes are {} at the start, and {} with every pool full.\n{}{}\n",
                     wording::name(workload.name), format_bytes(live_at_start), format_bytes(live_when_full),
                     format_table(rows, "lrrrr"), notes);
}

std::string describe_trace(const WorkloadPlan& workload) {
  const trace::Summary& summary = workload.trace->summary;
  return fmt::format("{}\n  A lap is {}.\n\n",
                     trace::describe_file(wording::name(workload.name), summary.totals, summary.ending),
                     format_count(workload.trace->calls_per_lap, "call"));
}

ExitStatus check(const Arguments& arguments) {
  const Machine machine = describe_machine();
  Plan plan = plan_from(arguments, machine);
  raise_descriptor_limit(descriptors_needed(plan, most_processes_at_once(plan, machine.cores)));
  check_commands(plan);
  try_everything(plan);
  wording::Table rows{{"workload", "allocator", "version", "threads", "schedule", "inputs", "counts"}};
  for (const WorkloadPlan& workload : plan.workloads) {
    if (workload.pattern) fmt::print("{}", describe_pools(workload));
    if (workload.trace) fmt::print("{}", describe_trace(workload));
    const std::string pace = workload.rate ? fmt::format(", {}/s", format_number(*workload.rate)) : "";
    for (const AllocatorPlan& allocator : plan.allocators_of(workload)) {
      rows.push_back({wording::name(workload.name), wording::name(allocator.name),
                      allocator.version.empty() ? "-" : allocator.version,
                      workload.has_calls() ? format_count(workload.threads) : "-",
                      std::string(name_of(workload.schedule)) + pace,
                      workload.input_count > 0 ? format_count(workload.input_count) : "-",
                      counting_of(workload)});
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
