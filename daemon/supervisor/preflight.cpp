#include "supervisor/preflight.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace heapsoak {
namespace {

struct Trial {
  std::optional<ProcessEnd> failure;
  std::string allocator_version;
  std::string output;
};

Trial run_trial(EventLoop& loop, const Launch& launch) {
  ProcessState state;
  std::optional<WorkerProcess> process;
  // A module that is set up is also torn down, so that it can release what it took.
  process.emplace(loop, launch, state, Duration{}, WorkerEvents{},
                  [&] { process->finish([&] { loop.stop(); }); });
  loop.run();
  Trial trial{.allocator_version = process->allocator_version(), .output = process->last_output()};
  if (state.end && state.end->is_failure()) trial.failure = state.end;
  return trial;
}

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

std::vector<std::string> prove_allocator(EventLoop& loop, const Launcher& launcher,
                                         AllocatorPlan& allocator) {
  const Trial trial = run_trial(loop, launcher.proof_of(allocator));
  if (trial.failure)
    fail("{}: allocator '{}': {}", allocator.where, allocator.name, describe(*trial.failure));
  // jemalloc only warns, and the variant would then be the plain allocator under another name.
  if (trial.output.find("<jemalloc>: Invalid conf") != std::string::npos ||
      trial.output.find("<jemalloc>: Malformed conf") != std::string::npos ||
      trial.output.find("<jemalloc>: Conf string ends") != std::string::npos) {
    fail("{}: allocator '{}' rejects its settings: {}", allocator.where, allocator.name, trial.output);
  }
  allocator.version = trial.allocator_version;
  std::vector<std::string> warnings;
  if (!trial.output.empty())
    warnings.push_back(fmt::format("Allocator '{}' printed: {}", allocator.name, trial.output));
  check_tunables(allocator, warnings);
  return warnings;
}

std::optional<ProcessEnd> try_workload(EventLoop& loop, const Launcher& launcher, WorkloadPlan& workload) {
  // Without a check there is nothing to wait for, and running the program could do its whole job.
  if (workload.command && workload.command->ready.kind == ReadyKind::none) return std::nullopt;
  std::optional<ProcessEnd> failure;
  const auto version_from_trial = [&](const AllocatorPlan& allocator, Role role) {
    Launch launch = launcher.worker(workload, allocator, role, -1);
    if (launch.watch) launch.watch->is_trial = true;
    const Trial trial = run_trial(loop, launch);
    if (trial.failure && trial.failure->kind == EndKind::refused) {
      fail("{}: workload '{}': {}", workload.wasm ? allocator.where : workload.module_where, workload.name,
           describe(*trial.failure));
    }
    if (!failure) failure = trial.failure;
    return trial.allocator_version;
  };
  if (!workload.wasm) {
    version_from_trial(workload.command ? launcher.plan.allocators.front() : plain_glibc(), Role::timed);
    return failure;
  }
  for (AllocatorPlan& build : workload.wasm->builds) build.version = version_from_trial(build, Role::timed);
  if (workload.uncountable_because.empty()) version_from_trial(twin_allocator(workload), Role::twin);
  return failure;
}

}  // namespace heapsoak
