#include "supervisor/kinds/handler.hpp"

namespace heapsoak {
namespace {

class ModuleHandler : public HandlerOf<ModulePlan> {
 public:
  using HandlerOf::HandlerOf;

  Launch launch(const Launcher& launcher, const LaunchOrder& order) const override {
    Launch launch = launcher.worker(order);
    launch.module = {kind_.file, order.held_module.empty() ? kind_.file : order.held_module};
    launch.command[3] = launch.module.loaded;
    return launch;
  }

  void add_definition(Digest& digest, Secrets) const override {
    digest.add(kind_.builtin.empty() ? kind_.file.native() : kind_.builtin).add(workload_.wants_sites);
  }

  fs::path module_file() const override { return kind_.file; }
  WorkloadKind revived_from(const fs::path& copy) const override { return ModulePlan{.file = copy}; }
};

}  // namespace

std::unique_ptr<KindHandler> make_handler(const WorkloadPlan& workload, const ModulePlan&) {
  return std::make_unique<ModuleHandler>(workload);
}

}  // namespace heapsoak
