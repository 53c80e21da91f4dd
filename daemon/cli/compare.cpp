#include "jobs/compare.hpp"
#include "cli/command.hpp"
#include "cli/command_flags.hpp"
#include "cli/deliver.hpp"
#include "cli/plan_flags.hpp"
#include "cli/signals.hpp"

namespace heapsoak::cli {
namespace {

ExitStatus compare_cells(const Arguments& arguments) {
  const Plan plan = apply_flags(plan_of_either(arguments), arguments);
  CompareOptions options;
  options.destination.out = arguments.text("--out");
  options.keeps_length = arguments.has("--duration") || arguments.has("--calls");
  if (arguments.has("--listen") && plan.listen)
    options.warnings.emplace_back("--listen has no effect: a comparison serves no metrics.");
  const CompareOutcome outcome = run_comparison(plan, options, requests_from_signals());
  const ExitStatus status = deliver(compare::judge_comparison(outcome.run, outcome.timings, outcome.commands),
                                    outcome.folder, &plan);
  if (!outcome.not_stored_because.empty()) fail("{}", outcome.not_stored_because);
  return status;
}

}  // namespace

Command compare_command() {
  std::vector<Option> options = with_command_options(plan_options());
  options.push_back(
      {"--checks", "A,B", "As for run, but no trend is judged; without budget, no budget is either"});
  options.push_back({"--out", "DIR", "The comparison's folder; by default heapsoak-runs/<time>"});
  options.push_back({"--listen", "off", ""});
  return {"compare", "Time allocators and variants against each other, and say which fix pays", options,
          "About 5 s for each cell: heapsoak compare soak.yaml\n"
          "Narrower intervals:      heapsoak compare soak.yaml --duration 10m\n"
          "A program that ends:     heapsoak compare --duration 2m -- ./job input.dat\n"
          "Exit status: 0 pass, 1 a cell failed, 2 could not run, 3 interrupted.",
          compare_cells};
}

}  // namespace heapsoak::cli
