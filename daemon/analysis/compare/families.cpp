#include "analysis/compare/families.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "config/read_plan.hpp"

namespace heapsoak::compare {
namespace {

// The end of a chain of variants, which need not be selected. A ring ends at its first member in the config.
std::string original_of(const Plan& plan, const WorkloadPlan& workload) {
  std::vector<const WorkloadPlan*> chain{&workload};
  while (!chain.back()->variant_of.empty()) {
    const auto next = std::ranges::find(plan.workloads, chain.back()->variant_of, &WorkloadPlan::name);
    if (next == plan.workloads.end()) return chain.back()->variant_of;
    if (const auto ring = std::ranges::find(chain, &*next); ring != chain.end())
      return (*std::min_element(ring, chain.end()))->name;
    chain.push_back(&*next);
  }
  return chain.back()->name;
}

void share_inputs(Plan& plan, const Family& family, std::vector<std::string>& warnings) {
  const auto first =
      std::ranges::find_if(family.workloads, [](const WorkloadPlan* each) { return each->input_count > 0; });
  if (first == family.workloads.end()) return;
  const WorkloadPlan& giver = **first;
  const auto same_file = [](const fs::path& one, const fs::path& other) {
    std::error_code unreadable;
    return fs::equivalent(one, other, unreadable);
  };
  for (WorkloadPlan& workload : plan.workloads) {
    if (!family.holds(workload) || !workload.traits.takes_inputs) continue;
    if (workload.input_count == 0) {
      warnings.push_back(fmt::format("{} names no inputs, and gets those of {}.", workload.name, giver.name));
      workload.input_paths = giver.input_paths;
      workload.inputs_where = giver.inputs_where;
      workload.input_files = giver.input_files;
      workload.input_count = giver.input_count;
    } else if (!std::ranges::equal(workload.input_files, giver.input_files, same_file)) {
      fail(
          "{}: the inputs of '{}' are not those of '{}', so their times cannot be compared; remove its `inputs` or its `variant_of`",
          workload.inputs_where, workload.name, giver.name);
    }
  }
}

}  // namespace

std::vector<Family> families_of(const Plan& plan) {
  std::vector<Family> families;
  for (const WorkloadPlan& workload : plan.workloads) {
    if (!workload.has_calls()) continue;
    const std::string name = original_of(plan, workload);
    auto family = std::ranges::find(families, name, &Family::name);
    if (family == families.end()) family = families.insert(family, {name});
    family->workloads.insert(workload.name == name ? family->workloads.begin() : family->workloads.end(),
                             &workload);
  }
  return families;
}

std::vector<std::string> adapt_plan(Plan& plan) {
  std::vector<std::string> warnings;
  leave_out_watched(plan, warnings);
  for (const Family& family : families_of(plan)) share_inputs(plan, family, warnings);
  for (WorkloadPlan& workload : plan.workloads) {
    if (!workload.has_calls()) {
      if (!workload.variant_of.empty())
        warnings.push_back(fmt::format("{} is a command, and so has a table of its own.", workload.name));
      continue;
    }
    if (workload.rate)
      warnings.push_back(fmt::format("{} runs flat out here, not at its rate.", workload.name));
    if (!workload.traits.ages_differ_because.empty() && !workload.makes_laps()) {
      warnings.push_back(fmt::format(
          "The times of {} are those of its early calls, which are unlike its later ones.", workload.name));
    }
    if (workload.reloads_itself()) warnings.push_back(fmt::format("{} is not reloaded here.", workload.name));
    workload.rate.reset();
    workload.reload_calls.reset();
    workload.reload_interval.reset();
    workload.schedule = Schedule::rounds;
  }
  plan.jobs = 1;
  plan.checks.trend = false;
  return warnings;
}

}  // namespace heapsoak::compare
