// Whether a pass's bound holds on real programs: how often a leak that is faster passes.
// Usage: bench_bounds [FIRST_SEED [SECONDS]]
#include <fmt/core.h>

#include "base/error.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

const Words languages{"c", "python", "node", "java"};
const Words settings{"plain", "sawtooth", "cache", "beside"};

using Rates = std::map<std::string, double>;  // in bytes an hour, by workload

std::string command_of(std::size_t language, const std::string& setting, double bytes_per_hour, int seed) {
  const Words programs{test_program("leaky"), "/usr/bin/python3 " + test_program("leaky.py"),
                       "node " + test_program("leaky.mjs"), "java -Xmx512m -Xmn32m -cp . Leaky"};
  if (setting != "beside")
    return fmt::format("exec {} {} {:.0f} {}", programs[language], setting, bytes_per_hour / 3600, seed);
  return fmt::format("{} plain {:.0f} {} & {}", programs[language], bytes_per_hour / 3600, seed,
                     command_of((language + 3) % languages.size(), "plain", 0, seed));
}

Json soak_all(const Rates& leaks, int seed, int seconds) {
  const Sandbox folder;
  if (const Outcome built = run_program({"javac", "-d", folder.path(), test_program("Leaky.java")});
      built.status != 0)
    fail("javac: {}", built.err);
  std::string config = "jobs: 16\nworkloads:\n";
  for (std::size_t language = 0; language < languages.size(); ++language) {
    for (const std::string& setting : settings) {
      const std::string name = languages[language] + "-" + setting;
      const double leak = leaks.contains(name) ? leaks.at(name) : 0;
      config += fmt::format("  - {{name: {}, command: [sh, -c, {}]}}\n", name,
                            Json(command_of(language, setting, leak, seed)).dump());
    }
  }
  const SoakOutcome run = soak_in(folder, config, fmt::format("--allocators glibc --duration {}s", seconds));
  if (run.report.is_null()) fail("{}", run.err);
  return run.cells();
}

// A healthy run that is no pass has no bound, and a quarter of its size stands in.
Rates healthy_bounds(int seed, int seconds) {
  Rates bounds;
  for (const Json& cell : soak_all({}, seed, seconds)) {
    const Json& bound = cell["growth_bound_bytes_per_hour"];
    bounds[cell["workload"]] =
        bound.is_null() ? cell["resident_bytes"].get<double>() / 4 * 3600 / seconds : bound.get<double>();
    fmt::print("{:18}{:14}{}\n", cell["workload"].get<std::string>(), cell["verdict"].get<std::string>(),
               bound.is_null() ? "" : format_bytes(bound) + " an hour");
  }
  return bounds;
}

bool bounds_hold(int seed, int seconds) {
  const Rates bounds = healthy_bounds(seed, seconds);
  int runs = 0;
  int wrong = 0;
  for (const double factor : {0.1, 0.3, 0.7, 1.2, 2.0, 4.0, 10.0}) {
    Rates leaks = bounds;
    for (auto& [name, rate] : leaks) rate *= factor;
    std::map<std::string, int> verdicts;
    for (const Json& cell : soak_all(leaks, ++seed, seconds)) {
      ++runs;
      ++verdicts[cell["verdict"]];
      const double leak = leaks.at(cell["workload"]);
      if (cell["verdict"] != "pass" || leak <= cell["growth_bound_bytes_per_hour"]) continue;
      ++wrong;
      fmt::print("  {} passed with a leak of {} an hour, and a bound of {}\n",
                 cell["workload"].get<std::string>(), format_bytes(leak),
                 format_bytes(cell["growth_bound_bytes_per_hour"]));
    }
    fmt::print("{:4} times the healthy bound: {} pass, {} inconclusive, {} fail\n", factor, verdicts["pass"],
               verdicts["inconclusive"], verdicts["fail"]);
  }
  fmt::print("{} of {} passed with a leak above their bound (limit 2).\n", wrong, runs);
  return wrong <= 2;
}

}  // namespace
}  // namespace heapsoak::test

int main(int count, char** arguments) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const int seed = count > 1 ? std::stoi(arguments[1]) : 1000;
  return heapsoak::test::bounds_hold(seed, count > 2 ? std::stoi(arguments[2]) : 30) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
