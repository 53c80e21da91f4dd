#include "base/machine.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/command.hpp"
#include "config/kinds/builtins.hpp"

namespace heapsoak::cli {
namespace {

ExitStatus list_workloads(const Arguments&) {
  std::vector<std::vector<std::string>> rows{{"builtin", "version", "what a call does, and its params"}};
  for (const Builtin& builtin : builtins) {
    const bool present = fs::exists(builtin_module(private_dir(), builtin.name));
    rows.push_back({std::string(builtin.name), present ? version() : "-",
                    present ? std::string(builtin.summary) : "missing; build or install heapsoak again"});
    rows.push_back({"", "", fmt::format("  {}", builtin.params)});
  }
  fmt::print("{}", format_table(rows, "lll"));
  return ExitStatus::pass;
}

}  // namespace

Command workloads_command() {
  return {
      "workloads",
      "List the built-in workloads",
      {},
      "A workload of your own is a `pattern` in the config, a shared library that exports heapsoak_call,\n"
      "a fuzz target, a `command`, a recorded `trace`, or a `wasm` module.",
      list_workloads};
}

}  // namespace heapsoak::cli
