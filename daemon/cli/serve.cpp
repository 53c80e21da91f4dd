#include "cli/plan_flags.hpp"
#include "cli/signals.hpp"
#include "cli/soak.hpp"

namespace heapsoak::cli {
namespace {

ExitStatus serve(const Arguments& arguments) {
  reload_at_hang_up();
  soak(plan_from(arguments, {.serving = true}), arguments,
       [&] { return plan_from(arguments, {.serving = true, .leaves_modules_unread = true}); });
  return ExitStatus::pass;
}

}  // namespace

Command serve_command() {
  return {"serve", "Soak until stopped, with verdicts over a moving window", soak_options(),
          "It ignores duration and calls. If --out holds a run, it adds to it.\n"
          "SIGHUP reloads the config, and swaps changed modules into their running workers.\n"
          "Exit status: 0 once stopped by SIGINT or SIGTERM, 2 could not run.",
          serve};
}

}  // namespace heapsoak::cli
