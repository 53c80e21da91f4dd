#include "config/files/find_process.hpp"
#include "config/shell_words.hpp"
#include "record/encoding.hpp"
#include "supervisor/kinds/handler.hpp"

namespace heapsoak {
namespace {

class ProcessHandler : public HandlerOf<ProcessPlan> {
 public:
  using HandlerOf::HandlerOf;

  // The watcher is no ancestor of the process, so whatever is done to the watcher never reaches that.
  Launch launch(const Launcher& launcher, const LaunchOrder& order) const override {
    const WatchOrder watch{.answer_timeout = launcher.plan.call_timeout,
                           .known_sites = workload_.known_sites,
                           .process = kind_.selector == Selector::container ? present_life_of(kind_) : kind_};
    return {.peer = protocol::Peer::watcher,
            .command = {launcher.private_folder / "heapsoak-watcher",
                        fmt::format("{}/{}", workload_.name, order.allocator.name)},
            .setup = {.clock = launcher.clock.kind, .waits_for_turns = false},
            .payload = encoding::pack(watch)};
  }

  bool can_start() const override { return !find_processes(kind_).empty(); }
  std::vector<PreflightStart> preflight_starts(const Plan&) const override { return {}; }
  bool is_tried_at_reload(bool) const override { return false; }
  Settings terms(std::uint64_t) const override {
    // A container has another cgroup each time that it is made.
    if (!kind_.service.empty()) return {{"process.service", kind_.service}};
    Settings terms{{fmt::format("process.{}", name_of(kind_.selector)), kind_.text}};
    for (const NamedLoad& load : kind_.loaded.loads)
      terms["load"] = fmt::format("[{}]", join_shell_words(load.words));
    return terms;
  }
};

}  // namespace

std::unique_ptr<KindHandler> make_handler(const WorkloadPlan& workload, const ProcessPlan&) {
  return std::make_unique<ProcessHandler>(workload);
}

}  // namespace heapsoak
