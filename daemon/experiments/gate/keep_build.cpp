#include "experiments/gate/keep_build.hpp"

#include "allocators/list.hpp"
#include "base/error.hpp"
#include "base/paths.hpp"
#include "supervisor/kinds/handler.hpp"
#include "supervisor/prepare/module_image.hpp"

namespace heapsoak::gate {
namespace {

bool is_core_of_allocator(const fs::path& library) {
  return std::ranges::any_of(known_allocators, [&](const KnownAllocator* known) {
    return !known->core_library.empty() && library.filename().string().starts_with(known->core_library);
  });
}

class Keeper {
 public:
  Keeper(RunRecord& run, fs::path run_folder) : run_(run), run_folder_(std::move(run_folder)) {}

  KeptBuild keep(const fs::path& main, const std::vector<fs::path>& libraries,
                 const std::vector<fs::path>& inputs = {}) {
    KeptBuild kept{.folder = fmt::format("build/{}", ++folders_)};
    try {
      if (!main.empty()) copy_code(main, kept);
      for (const fs::path& library : libraries) {
        const bool is_wanted = !is_system_library(library) || is_core_of_allocator(library);
        const auto has_name = [&](const KeptFile& each) { return each.name == library.filename(); };
        if (is_wanted && std::ranges::none_of(kept.files, has_name)) copy_code(library, kept);
      }
      copy_inputs(inputs, kept);
    } catch (const std::exception& error) {
      run_.warnings.push_back(fmt::format(
          "No copy of the build is kept, so later runs cannot time against it: {}", error.what()));
      kept.folder.clear();
    }
    if (kept.files.empty() && !kept.has_inputs) kept.folder.clear();
    return kept;
  }

  void keep(const AllocatorPlan& allocator, AllocatorFacts& facts) {
    if (!allocator.library.empty() && facts.kept.files.empty())
      facts.kept = keep(allocator.library, facts.libraries);
  }

 private:
  void copy_code(const fs::path& file, KeptBuild& kept) const {
    std::string image = read_file(file, 4 * gib);
    kept.files.push_back({file.filename(), file, Digest().add(image).value()});
    let_environment_find_libraries(image);
    fs::create_directories(run_folder_ / kept.folder);
    replace_file(run_folder_ / kept.folder / file.filename(), image);
  }

  void copy_inputs(const std::vector<fs::path>& inputs, KeptBuild& kept) const {
    std::uint64_t bytes = 0;
    for (const fs::path& file : inputs) bytes += fs::file_size(file);
    if (inputs.empty() || bytes > most_kept_input_bytes) return;
    const fs::path folder = run_folder_ / kept.folder / "inputs";
    fs::create_directories(folder);
    for (std::size_t index = 0; index < inputs.size(); ++index)
      replace_file(folder / fmt::format("{:09}", index), read_file(inputs[index], most_kept_input_bytes));
    kept.has_inputs = true;
  }

  RunRecord& run_;
  fs::path run_folder_;
  int folders_ = 0;
};

}  // namespace

void keep_build(RunRecord& run, const fs::path& run_folder, bool with_inputs) {
  Keeper keeper(run, run_folder);
  for (const AllocatorPlan& allocator : run.plan->allocators)
    keeper.keep(allocator, run.facts.allocators[allocator.name]);
  for (const WorkloadPlan& workload : run.plan->workloads) {
    WorkloadFacts& facts = run.facts.workloads[workload.name];
    const fs::path code = handler_of(workload)->main_file();
    if (workload.traits.may_be_rerun) {
      facts.kept =
          keeper.keep(code, facts.libraries, with_inputs ? workload.input_files : std::vector<fs::path>());
    } else {
      facts.kept.files = {{code.filename(), code, Digest().add_program(code).value()}};
    }
    if (!workload.builds) continue;
    for (const AllocatorPlan& build : workload.builds->timed) keeper.keep(build, facts.builds[build.library]);
    if (const auto& twin = workload.builds->twin) keeper.keep(*twin, facts.builds[twin->library]);
  }
}

}  // namespace heapsoak::gate
