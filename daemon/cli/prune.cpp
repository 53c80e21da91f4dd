#include "base/units.hpp"
#include "cli/command.hpp"
#include "jobs/history.hpp"

namespace heapsoak::cli {
namespace {

ExitStatus prune(const Arguments& arguments) {
  const fs::path folder = *arguments.text("HISTORY");
  const std::uint64_t keep = arguments.parsed("--keep", parse_count).value_or(30);
  if (keep == 0) fail("--keep: must be at least 1");
  const auto [removed, kept] = prune_history(folder, keep);
  fmt::print("Removed {}, and kept {}.\n", format_count(removed, "run"), format_count(kept));
  return ExitStatus::pass;
}

}  // namespace

Command prune_command() {
  return {"prune",
          "Delete the old runs of a history",
          {{"HISTORY", "", "The folder that --history names", true},
           {"--keep", "N", "How many of the latest runs stay; by default 30"}},
          "The runs that are baselines of their cells stay too.\nExit status: 0 done, 2 not.",
          prune};
}

}  // namespace heapsoak::cli
