#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/plan_flags.hpp"
#include "cli/signals.hpp"
#include "cli/soak.hpp"

namespace heapsoak::cli {
namespace {

Plan plan_to_serve(const Arguments& arguments, const Overrides& overrides) {
  const fs::path config = *arguments.text("CONFIG");
  std::error_code missing;
  if (!arguments.has("--or-each") || fs::symlink_status(config, missing).type() != fs::file_type::not_found)
    return plan_from(arguments, overrides);
  log::info(
      fmt::format("There is no {}, so each service of this host is watched.", printable(config.string())));
  return apply_flags(parse_config("workloads: [{name: host, process: {each: true}}]\n", config), arguments,
                     overrides);
}

ExitStatus serve(const Arguments& arguments) {
  reload_at_hang_up();
  soak(plan_to_serve(arguments, {.serving = true}), arguments,
       [&] { return plan_to_serve(arguments, {.serving = true, .leaves_modules_unread = true}); });
  return ExitStatus::pass;
}

}  // namespace

Command serve_command() {
  std::vector<Option> options = soak_options();
  options.push_back(
      {"--or-each", "", "While CONFIG does not exist, watch each service and container of this host"});
  return {"serve", "Soak until stopped, with verdicts over a moving window", options,
          "It ignores duration and calls. If --out holds a run, it adds to it.\n"
          "SIGHUP reloads the config, and swaps changed modules into their running workers.\n"
          "Exit status: 0 once stopped by SIGINT or SIGTERM, 2 could not run.",
          serve};
}

}  // namespace heapsoak::cli
