#include "config/pattern/compiled_pattern.hpp"
#include "supervisor/kinds/handler.hpp"

namespace heapsoak {
namespace {

class PatternHandler : public HandlerOf<PatternPlan> {
 public:
  using HandlerOf::HandlerOf;

  Launch launch(const Launcher& launcher, const LaunchOrder& order) const override {
    Launch launch = launcher.worker(order);
    launch.setup.has_pattern = true;
    launch.payload = pattern::pack(kind_.compiled->program);
    return launch;
  }

  std::vector<std::string> pools() const override {
    std::vector<std::string> names;
    for (const pattern::PoolSpec& pool : kind_.compiled->program.pools) names.emplace_back(pool.name.data());
    return names;
  }

  Settings terms(std::uint64_t seed) const override {
    Settings terms = KindHandler::terms(seed);
    terms["pattern"] = fmt::format("{:x}", Digest().add(pattern::pack(kind_.compiled->program)).value());
    return terms;
  }
};

}  // namespace

std::unique_ptr<KindHandler> make_handler(const WorkloadPlan& workload, const PatternPlan&) {
  return std::make_unique<PatternHandler>(workload);
}

}  // namespace heapsoak
