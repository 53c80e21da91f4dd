#include "support/wasm.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace heapsoak::test {

std::string test_wasm(const std::string& name) { return build_dir() / "test-wasm" / (name + ".wasm"); }

std::string wasm_scenario(const std::string& name, long n, const Words& builds, const std::string& more) {
  std::string timed;
  std::string counting;
  for (const std::string& build : builds)
    (build == "counting" ? counting : timed) += fmt::format("{}: '{}', ", build, test_wasm(build));
  return fmt::format("  - {{name: {0}, wasm: {{builds: {{{1}}}, {2}}}, params: {{do: {0}, n: {3}}}, {4}}}\n",
                     name, timed, counting, n, more);
}

SoakOutcome run_example(const std::string& command, const std::string& config, const std::string& flags) {
  const Sandbox folder;
  Words words = split("--out out --listen off " + flags, ' ');
  words.insert(words.begin(), {command, build_dir() / "wasm" / config});
  return with_report(run_program(heapsoak_command(words), folder.path()), folder);
}

}  // namespace heapsoak::test
