#include "supervisor/prepare/preflight.hpp"

#include "allocators/list.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace heapsoak {
namespace {

// A wrong setting would leave the plain allocator under another name. A user's library may be any of the
// known ones.
void check_settings(const AllocatorPlan& allocator, const KnownAllocator& known, const std::string& output,
                    std::vector<std::string>& warnings) {
  for (const std::string_view complaint : known.complaints) {
    if (!complaint.empty() && output.find(complaint) != std::string::npos)
      fail("{}: allocator '{}' rejects its settings: {}", allocator.where, allocator.name, output);
  }
  const SilentSettings& silent = known.silent_settings;
  const auto given = allocator.env.find(std::string(silent.variable));
  if (given == allocator.env.end()) return;
  std::vector<std::string> names = split(silent.names, ' ');
  for (std::string& name : names) name.insert(0, silent.prefix);
  for (const std::string& setting : split(given->second, ':')) {
    const std::string name = setting.substr(0, setting.find('='));
    if (silent.is_for_something_else(name) || std::ranges::find(names, name) != names.end()) continue;
    warnings.push_back(
        fmt::format("{}: '{}' is not a tunable that heapsoak knows, and {} ignores unknown ones; {}",
                    allocator.where, name, known.name, suggest(name, names)));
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
    for (const KnownAllocator* known : known_allocators)
      check_settings(allocator, *known, outcome.output, warnings);
    facts.version = outcome.allocator_version;
    facts.libraries = outcome.libraries;
    if (!outcome.output.empty())
      warnings.push_back(fmt::format("Allocator '{}' printed: {}", allocator.name, outcome.output));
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
