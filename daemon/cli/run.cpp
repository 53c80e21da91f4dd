#include "cli/plan_flags.hpp"
#include "cli/soak.hpp"

namespace heapsoak::cli {

Command run_command() {
  return {"run", "Soak for a set time or number of calls, serve metrics meanwhile, and end with a verdict",
          run_options(),
          "A nightly soak:        heapsoak run soak.yaml --duration 8h --history nights\n"
          "A pull request's gate: heapsoak run soak.yaml --checks budget --calls 200\n"
          "Exit status: 0 pass, 1 fail, 2 could not run, 3 inconclusive or interrupted.",
          [](const Arguments& arguments) { return soak(plan_from(arguments), arguments); }};
}

}  // namespace heapsoak::cli
