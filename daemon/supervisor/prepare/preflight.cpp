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

TrialRun::TrialRun(EventLoop& loop, std::vector<Trial> trials, Callback done)
    : loop_(loop), trials_(std::move(trials)), done_(std::move(done)) {
  begin_next();
}

void TrialRun::begin_next() {
  process_.reset();
  if (next_ == trials_.size()) return loop_.post(done_);
  state_ = {};
  trials_[next_].launch.setup.lists_libraries = true;
  const Callback conclude = [this] {
    TrialOutcome outcome{.allocator_version = process_->allocator_version(),
                         .output = process_->last_output()};
    if (state_.end && state_.end->is_failure()) outcome.failure = state_.end;
    if (state_.program && !state_.program->stop_fault.empty())
      log::warn(fmt::format("In the trial of {}: {}", trials_[next_].launch.command.at(1),
                            state_.program->stop_fault));
    for (const fs::path& library : process_->libraries()) {
      if (!library.native().starts_with("/proc/")) outcome.libraries.push_back(fs::absolute(library));
    }
    trials_[next_++].take(outcome);
    begin_next();
  };
  // A module that is set up is also torn down, so that it can release what it took.
  process_.emplace(loop_, trials_[next_].launch, state_, Duration{}, WorkerEvents{},
                   [this, conclude] { process_->finish(conclude); });
}

Trial trial_of(const Launcher& launcher, AllocatorPlan& allocator, std::vector<std::string>& warnings) {
  const auto take = [&](const TrialOutcome& trial) {
    if (trial.failure)
      fail("{}: allocator '{}': {}", allocator.where, allocator.name, describe(*trial.failure));
    // jemalloc only warns, and the variant would then be the plain allocator under another name.
    if (trial.output.find("<jemalloc>: Invalid conf") != std::string::npos ||
        trial.output.find("<jemalloc>: Malformed conf") != std::string::npos ||
        trial.output.find("<jemalloc>: Conf string ends") != std::string::npos) {
      fail("{}: allocator '{}' rejects its settings: {}", allocator.where, allocator.name, trial.output);
    }
    allocator.version = trial.allocator_version;
    allocator.libraries = trial.libraries;
    if (!trial.output.empty())
      warnings.push_back(fmt::format("Allocator '{}' printed: {}", allocator.name, trial.output));
    check_tunables(allocator, warnings);
  };
  return {launcher.proof_of(allocator), take};
}

std::vector<Trial> trials_of(const Launcher& launcher, WorkloadPlan& workload, Strictness strictness) {
  // Without a check there is nothing to wait for, and running the program could do its whole job.
  if (workload.command && workload.command->ready.kind == ReadyKind::none) return {};
  if (workload.command && !launcher.plan.tries_commands) return {};
  std::vector<Trial> trials;
  const auto add = [&](const AllocatorPlan& allocator, Role role, std::string* version) {
    const auto take = [&workload, &allocator, strictness, version](const TrialOutcome& trial) {
      if (trial.failure &&
          (trial.failure->kind == EndKind::refused || strictness == Strictness::any_failure)) {
        fail("{}: workload '{}': {}", workload.wasm ? allocator.where : workload.module_where, workload.name,
             describe(*trial.failure));
      }
      if (!workload.module.empty()) workload.libraries = trial.libraries;
      if (version != nullptr) *version = trial.allocator_version;
    };
    trials.push_back({launcher.worker(workload, allocator, role, -1), take});
    if (workload.command) trials.back().launch.watch->is_trial = true;
  };
  if (!workload.wasm) {
    add(workload.command ? launcher.plan.allocators.front() : plain_glibc(), Role::timed, nullptr);
    return trials;
  }
  for (AllocatorPlan& build : workload.wasm->builds) add(build, Role::timed, &build.version);
  if (workload.uncountable_because.empty()) add(twin_allocator(workload), Role::twin, nullptr);
  return trials;
}

void try_all(EventLoop& loop, const Launcher& launcher, Plan& plan, Strictness strictness,
             std::vector<std::string>& warnings) {
  std::vector<Trial> trials;
  trials.reserve(plan.allocators.size() + plan.workloads.size());
  for (AllocatorPlan& allocator : plan.allocators) trials.push_back(trial_of(launcher, allocator, warnings));
  for (WorkloadPlan& workload : plan.workloads)
    std::ranges::move(trials_of(launcher, workload, strictness), std::back_inserter(trials));
  const TrialRun run(loop, std::move(trials), [&] { loop.stop(); });
  loop.run();
}

}  // namespace heapsoak
