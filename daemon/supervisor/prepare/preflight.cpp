#include "supervisor/prepare/preflight.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace heapsoak {
namespace {

// glibc says nothing about a tunable that it does not know.
void check_tunables(const AllocatorPlan& allocator, std::vector<std::string>& warnings) {
  const auto setting = allocator.env.find("GLIBC_TUNABLES");
  if (setting == allocator.env.end()) return;
  std::vector<std::string> known = split(
      "arena_max arena_test check hugetlb mmap_max mmap_threshold mxfast perturb tcache_count tcache_max "
      "tcache_unsorted_limit top_pad trim_threshold",
      ' ');
  for (std::string& name : known) name.insert(0, "glibc.malloc.");
  for (const std::string& tunable : split(setting->second, ':')) {
    const std::string name = tunable.substr(0, tunable.find('='));
    const bool of_other_part = name.starts_with("glibc.") && !name.starts_with("glibc.mal");
    if (of_other_part || std::ranges::find(known, name) != known.end()) continue;
    warnings.push_back(
        fmt::format("{}: '{}' is not a tunable that heapsoak knows, and glibc ignores unknown ones; {}",
                    allocator.where, name, suggest(name, known)));
  }
}

}  // namespace

std::string describe(const ProcessEnd& end) {
  const std::string output = end.last_output.empty() ? "" : ". It printed:\n" + end.last_output;
  return fmt::format("the process {}{}", end.cause, output);
}

PreflightRun::PreflightRun(EventLoop& loop, std::vector<PreflightCheck> checks, Callback done)
    : loop_(loop), checks_(std::move(checks)), done_(std::move(done)) {
  begin_next();
}

void PreflightRun::begin_next() {
  process_.reset();
  if (next_ == checks_.size()) return loop_.post(done_);
  state_ = {};
  checks_[next_].launch.setup.lists_libraries = true;
  const Callback conclude = [this] {
    PreflightOutcome outcome{.allocator_version = process_->allocator_version(),
                             .output = process_->last_output()};
    if (state_.end && state_.end->is_failure()) outcome.failure = state_.end;
    if (state_.program && !state_.program->stop_fault.empty())
      log::warn(fmt::format("In the preflight check of {}: {}", checks_[next_].launch.command.at(1),
                            state_.program->stop_fault));
    for (const fs::path& library : process_->libraries()) {
      if (!library.native().starts_with("/proc/")) outcome.libraries.push_back(fs::absolute(library));
    }
    checks_[next_++].take(outcome);
    begin_next();
  };
  // A module that is set up is also torn down, so that it can release what it took.
  process_.emplace(loop_, checks_[next_].launch, state_, Duration{}, WorkerEvents{},
                   [this, conclude] { process_->finish(conclude); });
}

PreflightCheck preflight_of(const Launcher& launcher, const AllocatorPlan& allocator, AllocatorFacts& facts,
                            std::vector<std::string>& warnings) {
  const auto take = [&](const PreflightOutcome& outcome) {
    if (outcome.failure)
      fail("{}: allocator '{}': {}", allocator.where, allocator.name, describe(*outcome.failure));
    // jemalloc only warns, and the variant would then be the plain allocator under another name.
    if (outcome.output.find("<jemalloc>: Invalid conf") != std::string::npos ||
        outcome.output.find("<jemalloc>: Malformed conf") != std::string::npos ||
        outcome.output.find("<jemalloc>: Conf string ends") != std::string::npos) {
      fail("{}: allocator '{}' rejects its settings: {}", allocator.where, allocator.name, outcome.output);
    }
    facts.version = outcome.allocator_version;
    facts.libraries = outcome.libraries;
    if (!outcome.output.empty())
      warnings.push_back(fmt::format("Allocator '{}' printed: {}", allocator.name, outcome.output));
    check_tunables(allocator, warnings);
  };
  return {launcher.proof_of(allocator), take};
}

std::vector<PreflightCheck> preflights_of(const Launcher& launcher, const PreparedWorkload& prepared,
                                          WorkloadFacts& facts, Strictness strictness) {
  const WorkloadPlan& workload = prepared.workload();
  std::vector<PreflightCheck> checks;
  for (const PreflightStart& start : handler_of(workload)->preflight_starts(launcher.plan)) {
    const auto take = [&workload, &facts, start, strictness](const PreflightOutcome& outcome) {
      if (outcome.failure &&
          (outcome.failure->kind == EndKind::refused || strictness == Strictness::any_failure)) {
        fail("{}: workload '{}': {}", workload.builds ? start.allocator.where : workload.source_where,
             workload.name, describe(*outcome.failure));
      }
      if (workload.traits.is_reloadable) facts.libraries = outcome.libraries;
      if (workload.builds) facts.builds[start.allocator.library].version = outcome.allocator_version;
    };
    LaunchOrder order = prepared.order_for(start.allocator, start.role);
    order.inputs = -1;
    order.is_preflight = true;
    checks.push_back({launcher.launch(order), take});
  }
  return checks;
}

void run_preflight(EventLoop& loop, const Launcher& launcher, const PreparedWorkloads& prepared,
                   Strictness strictness, PlanFacts& facts, std::vector<std::string>& warnings) {
  std::vector<PreflightCheck> checks;
  checks.reserve(launcher.plan.allocators.size());
  for (const AllocatorPlan& allocator : launcher.plan.allocators)
    checks.push_back(preflight_of(launcher, allocator, facts.allocators[allocator.name], warnings));
  for (const WorkloadPlan& workload : launcher.plan.workloads)
    std::ranges::move(
        preflights_of(launcher, *prepared.at(workload.name), facts.workloads[workload.name], strictness),
        std::back_inserter(checks));
  const PreflightRun run(loop, std::move(checks), [&] { loop.stop(); });
  loop.run();
}

}  // namespace heapsoak
