#include "supervisor/process/launch.hpp"

#include <fmt/format.h>
#include "config/masking.hpp"
#include "probe/census_layout.hpp"
#include "probe/preloads.hpp"
#include "supervisor/kinds/handler.hpp"

namespace heapsoak {

const AllocatorPlan& plain_glibc() {
  static const AllocatorPlan glibc{.name = "glibc", .base = "glibc"};
  return glibc;
}

const AllocatorPlan& twin_allocator(const WorkloadPlan& workload) {
  return workload.builds && workload.builds->twin ? *workload.builds->twin : plain_glibc();
}

const AllocatorPlan& allocator_of(const ProcessRecord& process, const WorkloadPlan& workload,
                                  const Plan& plan) {
  if (process.role == Role::twin) return twin_allocator(workload);
  return *std::ranges::find(plan.allocators_of(workload), process.allocator, &AllocatorPlan::name);
}

Launch Launcher::proof_of(const AllocatorPlan& allocator) const {
  // glibc is preloaded by name too, which puts it ahead of anything in /etc/ld.so.preload.
  return {.command = {private_folder / "heapsoak-worker", allocator.name, allocator.library, ""},
          .preloads = {allocator.library.empty() ? "libc.so.6" : allocator.library},
          .env = allocator.env,
          .memory_limit = std::max(plan.memory_limit, gib),
          .call_timeout = plan.call_timeout};
}

Launch Launcher::launch(const LaunchOrder& order) const {
  Launch made = handler_of(order.workload)->launch(*this, order);
  made.secrets = secrets_of(order.workload, order.allocator);
  made.memory_limit = plan.memory_limit;
  made.call_timeout = plan.call_timeout;
  return made;
}

Launch Launcher::worker(const LaunchOrder& order) const {
  const WorkloadPlan& workload = order.workload;
  const bool is_soak = style == LaunchStyle::soak;
  Launch launch = proof_of(order.allocator);
  launch.command[1] = fmt::format("{}/{}/{}", workload.name, order.allocator.name, name_of(order.role));
  for (const auto& [name, value] : workload.params)
    launch.command.push_back(fmt::format("{}={}", name, value));
  launch.setup = {.seed = plan.seed,
                  .arena_bytes = workload.arena_bytes,
                  .rate = is_soak || order.trial ? workload.rate.value_or(0) : 0,
                  .threads = workload.threads,
                  .clock = clock.kind,
                  .timed = order.role != Role::twin,
                  .counted = order.role == Role::twin || (is_soak && workload.counted_in_place()),
                  .waits_for_turns = !is_soak || workload.schedule == Schedule::rounds,
                  .has_inputs = order.inputs >= 0,
                  .batches_samples = !plan.calls};
  if (order.allocator.env.contains(purge_variable))
    launch.preloads.insert(launch.preloads.begin(), private_folder / purge_library);
  if (launch.setup.counted)
    launch.preloads.insert(launch.preloads.begin(), private_folder / "libheapsoak-count.so");
  if (order.trial && !order.trial->preload.empty()) {
    launch.preloads.insert(launch.preloads.begin(), private_folder / order.trial->preload);
    launch.env.insert(order.trial->variables.begin(), order.trial->variables.end());
    launch.setup.has_census = order.trial->preload == census::library_name;
  }
  if (is_soak && order.role == Role::timed && !workload.has_linear_memory())
    launch.cells_in_census = plan.cell_count();
  launch.inputs = order.inputs;
  launch.workload = &workload;
  return launch;
}

std::uint64_t descriptors_needed(const Plan& plan, std::size_t processes) {
  // For the store, the listener, a few clients and the start of a process.
  constexpr std::uint64_t own = 48;
  // Three pipes, and the file that tells its size.
  constexpr std::uint64_t for_a_process = 4;
  // The worker, libc, the module and one library.
  constexpr std::uint64_t files_of_stacks = 4;
  std::uint64_t needed = own + for_a_process * processes;
  for (const WorkloadPlan& workload : plan.workloads) {
    // The held module, the twin's listener and the files that its stacks name; the inputs; a trace.
    needed += (workload.traits.is_reloadable ? 2 + files_of_stacks : 0) +
              (workload.input_files.empty() ? 0 : 1) + (workload.makes_laps() ? 1 : 0);
  }
  return needed;
}

}  // namespace heapsoak
