#include "cli/plan_flags.hpp"
#include "cli/soak_job.hpp"

namespace heapsoak::cli {

Command serve_command() {
  return {"serve", "Soak until stopped, with verdicts over a moving window", soak_options(),
          "It ignores duration and calls. If --out holds a run, it adds to it.\n"
          "SIGHUP reloads the config, and swaps changed modules into their running workers.\n"
          "Exit status: 0 once stopped by SIGINT or SIGTERM, 2 could not run.",
          [](const Arguments& arguments) { return soak(arguments, true); }};
}

}  // namespace heapsoak::cli
