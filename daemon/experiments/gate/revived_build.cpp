#include "experiments/gate/revived_build.hpp"

#include "base/error.hpp"
#include "base/paths.hpp"
#include "base/secrets.hpp"
#include "experiments/gate/keep_build.hpp"
#include "supervisor/prepare/inputs.hpp"
#include "supervisor/prepare/preflight.hpp"

namespace heapsoak::gate {

RevivedBuild::RevivedBuild(experiments::Runner& runner, const WorkloadPlan& tonight, const Profile& profile,
                           const fs::path& run_folder)
    : launcher_(runner.launcher()),
      workload_(tonight),
      allocator_(profile.allocator),
      run_folder_(fs::absolute(run_folder).lexically_normal()) {
  const auto main_file_of = [&](const KeptBuild& kept) {
    if (kept.files.empty()) return fs::path();
    fs::path file = run_folder_ / kept.folder / kept.files.front().name;
    if (kept.folder.empty() || !fs::exists(file))
      fail("{} has no copy of {}", run_folder.string(), kept.files.front().name);
    library_path_ += (library_path_.empty() ? "" : ":") + file.parent_path().string();
    return file;
  };
  const fs::path code = main_file_of(profile.code);
  allocator_.library = main_file_of(profile.allocator.kept);
  // A masked value was not stored.
  const auto tonights = std::ranges::find(launcher_.plan.allocators, allocator_.name, &AllocatorPlan::name);
  const Settings env = tonights != launcher_.plan.allocators.end() ? tonights->env : Settings();
  for (const auto& [name, value] : profile.allocator.env) {
    if (value.find(secret_mask) == std::string::npos) continue;
    allocator_.env.erase(name);
    if (env.contains(name)) allocator_.env[name] = env.at(name);
  }
  if (code.empty() && tonight.traits.is_reloadable) fail("{} has no copy of its build", run_folder.string());
  workload_.kind = handler_of(tonight)->revived_from(code);
  if (workload_.builds) workload_.builds->twin = profile.twin_build;
  if (workload_.builds && profile.twin_build)
    workload_.builds->twin->library = main_file_of(profile.twin_build->kept);
  try_it(runner);
}

Launch RevivedBuild::launch(Role role, int inputs) const {
  Launch launch = launcher_.launch(
      {workload_, role == Role::twin ? twin_allocator(workload_) : allocator_, role, inputs});
  if (!workload_.builds && !library_path_.empty()) launch.env["LD_LIBRARY_PATH"] = library_path_;
  return launch;
}

// A library from outside the copy could be tonight's, and the old build would then be as slow as the new.
void RevivedBuild::try_it(experiments::Runner& runner) const {
  PreflightOutcome outcome;
  const PreflightRun check(runner.loop(),
                           {{launch(Role::timed, -1), [&](const PreflightOutcome& seen) { outcome = seen; }}},
                           runner.resume());
  runner.wait();
  if (outcome.failure) fail("the copy of the build in {} {}", run_folder_.string(), outcome.failure->cause);
  for (const fs::path& library : outcome.libraries) {
    const bool is_kept = library.lexically_normal().native().starts_with((run_folder_ / "").native());
    if (!is_kept && !is_system_library(library))
      fail("the copy of the build in {} loads {}", run_folder_.string(), library.string());
  }
}

Descriptor pack_kept_inputs(const WorkloadPlan& tonight, const Profile& profile, const fs::path& run_folder,
                            std::uint64_t seed) {
  if (!profile.terms.contains("inputs")) return {};
  WorkloadPlan workload{.inputs_where = tonight.inputs_where};
  std::error_code missing;
  for (const auto& file : fs::directory_iterator(run_folder / profile.code.folder / "inputs", missing))
    workload.input_files.push_back(file);
  if (!profile.code.has_inputs || workload.input_files.empty())
    fail("{} has no copy of its inputs", run_folder.string());
  std::ranges::sort(workload.input_files);
  return pack_inputs(workload, seed);
}

}  // namespace heapsoak::gate
