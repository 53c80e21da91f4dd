#include "experiments/isolate/kinds/command_bench.hpp"

namespace heapsoak::isolate {

CommandBench::CommandBench(const CellOrder& order, experiments::Runner& runner)
    : Workbench(order, runner), command_(*order.workload.as_kind<CommandPlan>()) {}

Launch CommandBench::launch_with_relay(int relay_port) const {
  LaunchOrder launch = runner_.prepared(order_.workload).order_for(order_.allocator, Role::timed);
  launch.drive = {relay_port, !followed_.memory.empty()};
  return runner_.launcher().launch(launch);
}

std::optional<Sample> CommandBench::read() {
  const std::optional<protocol::TurnDone> done = process_->take_turn({});
  return done ? std::optional(done->reading) : std::nullopt;
}

bool CommandBench::run_load(std::size_t load, const std::function<bool()>& is_enough) {
  Timer looks(runner_.loop());
  const Callback look = [&] {
    if (is_enough()) return process_->worker().halt();
    looks.after(std::chrono::milliseconds(20), look);
  };
  looks.after({}, look);
  const std::optional<protocol::TurnDone> done =
      process_->take_turn({.until_call = static_cast<std::int64_t>(load) + 1});
  return done && done->reading.failed_calls == 0;
}

WorkloadPlan CommandBench::workload_of(const Written& reproducer, double repeats_per_second) {
  // It is started again as soon as it ends.
  constexpr double starts_per_second = 20;
  WorkloadPlan workload = order_.workload;
  CommandPlan command = command_;
  // A port that is fixed is the one at which it is ready.
  const bool has_fixed_port = !command.takes_port() && (command.ready.kind == ReadyKind::port ||
                                                        command.ready.kind == ReadyKind::http);
  const std::string port = has_fixed_port ? command.ready.words.at(1) : "{port}";
  const std::string repeats = std::to_string(std::llround(repeats_per_second / starts_per_second) + 1);
  command.loads = {{.words = {reproducer.file, port, repeats}, .program = reproducer.file}};
  command.env.insert(reproducer.credentials.begin(), reproducer.credentials.end());
  workload.kind = command;
  return workload;
}

std::unique_ptr<Workbench> workbench_of_command(const CellOrder& order, experiments::Runner& runner,
                                                Isolation& isolation) {
  if (order.workload.as_kind<CommandPlan>()->loads.size() > 1) {
    isolation.step_kind = StepKind::load;
    return workbench_of_loads(order, runner);
  }
  return workbench_of_traffic(order, runner, isolation);
}

}  // namespace heapsoak::isolate
