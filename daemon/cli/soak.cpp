#include "cli/soak.hpp"

#include "analysis/judge.hpp"
#include "cli/deliver.hpp"
#include "cli/progress.hpp"
#include "cli/push_flags.hpp"
#include "cli/signals.hpp"
#include "publish/listener.hpp"
#include "publish/service_manager.hpp"

namespace heapsoak::cli {

ExitStatus soak(const Plan& plan, const Arguments& arguments, std::function<Plan()> read_plan_again,
                SoakObserver* further) {
  const std::optional<PushTarget> gateway = push_target_from(arguments);
  MetricsListener listener(arguments.all("--allow-host"),
                           arguments.has("--metrics-only") ? Routes::metrics_and_health : Routes::all);
  Progress progress;
  ServiceManager manager;
  SoakOptions options;
  options.destination = {.out = arguments.text("--out"), .resumes = arguments.has("--resume")};
  if (!arguments.has("--no-store")) options.destination.history = arguments.text("--history");
  options.baseline = {arguments.text("--baseline"), arguments.text("--history"),
                      arguments.has("--require-baseline")};
  options.reruns_for_time = !arguments.has("--no-rerun");
  options.read_plan_again = std::move(read_plan_again);
  options.observers = {&listener, &progress, &manager};
  if (further != nullptr) options.observers.insert(options.observers.begin(), further);
  const JobOutcome outcome = run_soak(plan, options, requests_from_signals());
  const RunResult result = judge_run(outcome.run);
  const ExitStatus status = deliver(result, outcome.folder, &plan);
  listener.show_end(result);
  if (!outcome.not_stored_because.empty()) fail("{}", outcome.not_stored_because);
  if (gateway) push(*gateway, result);
  return status;
}

}  // namespace heapsoak::cli
