// How often healthy servers fail, or get too few samples. All run at once, each under its own load.
// Usage: bench_real_servers [ROUNDS]
#include <fmt/core.h>
#include "support/servers.hpp"

namespace heapsoak::test {
namespace {

std::string config_in(const Sandbox& folder) {
  const fs::path sources = source_dir() / "tests/bench/servers";
  const auto source = [&](const char* name) { return Json((sources / name).string()).dump(); };
  std::string config = "jobs: 16\nworkloads:\n" + postgresql(folder);
  const auto add = [&](const char* name, const char* protocol, const std::string& command) {
    config +=
        fmt::format("  - {{name: {}, command: [{}, '{{port}}'], load: [python3, {}, {}, '{{port}}']}}\n",
                    name, command, source("load.py"), protocol);
  };
  add("nginx", "http", "sh, " + source("nginx.sh"));
  add("haproxy", "http", "sh, " + source("haproxy.sh"));
  add("memcached", "memcached", "memcached, -u, nobody, -l, 127.0.0.1, -p");
  add("redis", "redis", "redis-server, --bind, 127.0.0.1, --save, '', --port");
  add("python", "http", "/usr/bin/python3, " + source("service.py"));
  add("node", "http", "node, " + source("service.mjs"));
  add("java", "http", "java, -Xmx128m, " + source("Service.java"));
  return config;
}

struct Tally {
  int passed = 0;  // with enough samples
  int failed = 0;
};

void soak_all(Tally& tally) {
  const Sandbox folder;
  const SoakOutcome run = soak_in(folder, config_in(folder), "--allocators glibc --duration 2m");
  if (run.report.is_null()) throw std::runtime_error(run.err);
  for (const Json& cell : run.cells()) {
    const std::string name = cell["workload"];
    const int samples = std::stoi(
        sql(folder,
            fmt::format("SELECT count(*) FROM samples JOIN processes ON process = id WHERE workload = '{}'",
                        name)));
    fmt::print("{:12}{:14}{} samples\n", name, cell["verdict"].get<std::string>(), samples);
    for (const Json& finding : failing_findings(cell))
      fmt::print("  {}\n", finding["message"].get<std::string>());
    for (const Json& doubt : cell["inconclusive_because"]) fmt::print("  {}\n", doubt.get<std::string>());
    tally.passed += cell["verdict"] == "pass" && samples >= 100 ? 1 : 0;
    tally.failed += cell["verdict"] == "fail" ? 1 : 0;
  }
}

}  // namespace
}  // namespace heapsoak::test

int main(int count, char** arguments) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const int rounds = count > 1 ? std::stoi(arguments[1]) : 5;
  heapsoak::test::Tally tally;
  for (int round = 0; round < rounds; ++round) heapsoak::test::soak_all(tally);
  fmt::print("{} of {} passed with 100 samples or more (limit 36 in 40), and {} failed (limit none).\n",
             tally.passed, 8 * rounds, tally.failed);
  return 40 * tally.passed >= 36 * 8 * rounds && tally.failed == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
