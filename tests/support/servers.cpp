#include "support/servers.hpp"

#include <fmt/core.h>

#include "base/error.hpp"

namespace heapsoak::test {

std::string postgresql(const Sandbox& folder) {
  const std::string script =
      folder.write("postgresql.sh", read_file(source_dir() / "tests/bench/servers/postgresql.sh", mib));
  if (const Outcome made = run_program({"sh", script, "make"}); made.status != 0)
    fail("initdb: {}", made.err);
  return fmt::format(
      "  - {{name: postgresql, command: [sh, '{0}', serve, '{{port}}'], load: [sh, '{0}', load, '{{port}}'], "
      "ready: {{command: [sh, '{0}', ready, '{{port}}']}}, stop: {{signal: INT}}}}\n",
      script);
}

}  // namespace heapsoak::test
