#include "base/text.hpp"
#include "cli/command.hpp"
#include "jobs/history.hpp"

namespace heapsoak::cli {
namespace {

ExitStatus accept(const Arguments& arguments) {
  for (const fs::path& run : accept_runs(arguments.all("RUN")))
    fmt::print("{} is now the baseline of its cells.\n", printable(run.string()));
  return ExitStatus::pass;
}

}  // namespace

Command accept_command() {
  return {
      "accept",
      "Make a deliberate change the new baseline of its history",
      {{"RUN", "", "A run in a history, or the history for its latest run; one for each shard", true, true}},
      "Later runs are compared with it, and no longer with those before it. "
      "Budgets and leaks still fail.\n"
      "Exit status: 0 accepted, 2 not.",
      accept};
}

}  // namespace heapsoak::cli
