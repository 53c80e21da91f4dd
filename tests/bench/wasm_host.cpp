// What the Node host costs for each empty call, against a bare loop that reads the clock once a call.
#include "support/ratio.hpp"
#include "support/wasm.hpp"

namespace heapsoak::test {
namespace {

constexpr long calls = 50'000'000;

// From its first sample to its last, and so with turns, samples, the page and the timing of the boundary.
double hosted() {
  const SoakOutcome run = soak(fmt::format("workloads: [{{name: w, wasm: '{}'}}]", test_wasm("bare")),
                               fmt::format("--calls {} --checks budget", calls));
  const Json& history = run.cell("w", "default").at("resident_history");
  return (history.back().at("seconds").get<double>() - history.front().at("seconds").get<double>()) / calls;
}

double bare() {
  return std::stod(run_program({"node", "--no-liftoff", source_dir() / "tests/bench/programs/bare_loop.mjs",
                                test_wasm("bare"), std::to_string(calls)})
                       .out);
}

}  // namespace
}  // namespace heapsoak::test

int main() try {
  using namespace heapsoak::test;
  return compare("an empty Wasm call, against a bare loop", 1.25, hosted, bare) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
