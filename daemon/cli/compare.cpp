#include "cli/compare_job.hpp"
#include "cli/plan_flags.hpp"

namespace heapsoak::cli {

Command compare_command() {
  std::vector<Option> options = plan_options();
  options.push_back(
      {"--checks", "A,B", "As for run, but no trend is judged; without budget, no budget is either"});
  options.push_back({"--out", "DIR", "The comparison's folder; by default heapsoak-runs/<time>"});
  options.push_back({"--listen", "off", "A comparison serves no metrics"});
  return {"compare", "Time allocators and variants against each other, and say which fix pays", options,
          "About 5 s for each cell: heapsoak compare soak.yaml\n"
          "Narrower intervals:      heapsoak compare soak.yaml --duration 10m\n"
          "Exit status: 0 pass, 1 a cell failed, 2 could not run, 3 interrupted.",
          run_comparison};
}

}  // namespace heapsoak::cli
