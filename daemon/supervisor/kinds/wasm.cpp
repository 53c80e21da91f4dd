#include <nlohmann/json.hpp>

#include "supervisor/kinds/handler.hpp"
#include "supervisor/kinds/wasm_layout.hpp"

namespace heapsoak {
namespace {

class WasmHandler : public HandlerOf<WasmPlan> {
 public:
  using HandlerOf::HandlerOf;

  Launch launch(const Launcher& launcher, const LaunchOrder& order) const override {
    Launch launch = launcher.worker(order);
    const WorkerSetup& setup = launch.setup;
    const bool counts = order.role == Role::twin && workload_.is_countable();
    std::vector<std::int64_t> marks;
    for (std::int64_t mark = 1; counts && mark < 1LL << 53; mark = protocol::next_count_mark(mark))
      marks.push_back(mark);
    const nlohmann::json settings{
        {"layout", wasm_layout()},
        {"name", order.allocator.name},
        {"role", name_of(order.role)},
        {"counts", counts},
        {"countMarks", marks},
        {"timesFreshInstances", order.role == Role::timed && launcher.style == LaunchStyle::soak},
        {"seed", std::to_string(setup.seed)},
        {"arenaBytes", setup.arena_bytes},
        {"rate", setup.rate},
        {"waitsForTurns", setup.waits_for_turns},
        {"hasInputs", setup.has_inputs},
        {"takesInputs", workload_.input_count > 0},
        {"memoryLimit", launcher.plan.memory_limit},
        {"secondsPerTick", launcher.clock.seconds_per_tick}};
    const fs::path host = launcher.private_folder / "wasm";
    // With the baseline compiler, first calls would be several times slower than later ones.
    launch.command = {host / "heapsoak-tether",
                      kind_.node,
                      "--no-liftoff",
                      "--no-wasm-lazy-compilation",
                      host / "host.mjs",
                      launch.command[1],
                      order.allocator.library,
                      kind_.driver,
                      settings.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
    for (const auto& [name, value] : workload_.params)
      launch.command.push_back(fmt::format("{}={}", name, value));
    launch.preloads.clear();
    launch.peer = protocol::Peer::node;
    return launch;
  }

  double usual_start_seconds() const override { return 0.1; }

  std::vector<PreflightStart> preflight_starts(const Plan&) const override {
    std::vector<PreflightStart> starts;
    starts.reserve(workload_.builds->timed.size() + 1);
    for (const AllocatorPlan& build : workload_.builds->timed) starts.push_back({build});
    if (workload_.is_countable()) starts.push_back({*workload_.builds->twin, Role::twin});
    return starts;
  }

  // The check also tells Node's version.
  bool is_tried_at_reload(bool) const override { return true; }

  void add_definition(Digest& digest, Secrets secrets) const override {
    KindHandler::add_definition(digest, secrets);
    digest.add(kind_.driver.native());
  }

  void add_fixed_code(Digest& digest) const override {
    digest.add_file(kind_.driver);
    if (workload_.builds->twin) digest.add_file(workload_.builds->twin->library);
  }

  fs::path main_file() const override { return kind_.driver; }
  WorkloadKind revived_from(const fs::path& copy) const override {
    return WasmPlan{.driver = copy, .node = kind_.node};
  }
};

}  // namespace

std::unique_ptr<KindHandler> make_handler(const WorkloadPlan& workload, const WasmPlan&) {
  return std::make_unique<WasmHandler>(workload);
}

}  // namespace heapsoak
