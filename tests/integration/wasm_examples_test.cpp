// The parsers of examples/wasm, from Emscripten, clang and Cargo, through `compare`.
#include <gmock/gmock.h>

#include "support/comparison.hpp"
#include "support/wasm.hpp"

namespace heapsoak::test {
namespace {

TEST(WasmExamples, AgreeWithTheNativeParserAndAreHeldAgainstIt) {
  const SoakOutcome outcome =
      run_example("compare", "parser.yaml",
                  "--workloads parser,parser-arena,parser-native,compute,compute-native --duration 1s");
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  const Json& table = outcome.report["comparisons"][0];
  EXPECT_NEAR(table["workloads"][0]["allocations_per_call"], 180'000, 30'000);
  EXPECT_LT(table["workloads"][1]["allocations_per_call"], 200);
  for (const Json& workload : table["workloads"]) EXPECT_GE(workload["checksums_agreed"], 4);
  const auto cost = [&](const char* build, const char* name) {
    return row_of(outcome, "parser", build)["wasm"][name];
  };
  EXPECT_LT(cost("emmalloc", "module_bytes"), cost("dlmalloc", "module_bytes"));
  EXPECT_GT(cost("dlmalloc", "growth_steps"), 0);
  EXPECT_EQ(cost("dlmalloc-64MiB", "growth_steps"), 0);
  const Json& crossing = table["wasm_over_native"].at(0);
  EXPECT_EQ(crossing["native"], Json({{"workload", "parser-native"}, {"allocator", "glibc"}}));
  EXPECT_EQ(crossing["control"]["wasm"]["workload"], "compute");
}

TEST(WasmExamples, CountTheCargoParser) {
  const SoakOutcome outcome = run_example("compare", "rust-parser.yaml", "--duration 1s");
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  const Json& table = outcome.report["comparisons"][0];
  EXPECT_EQ(table["rows"].size(), 4);
  // A box and a string for each of 87,000 nodes, and a list for each that has children.
  EXPECT_GT(table["workloads"][0]["allocations_per_call"], 174'000);
  EXPECT_LT(table["workloads"][1]["allocations_per_call"], 40);
  EXPECT_GE(table["workloads"][1]["checksums_agreed"], 4);
  EXPECT_EQ(outcome.cell("rust-parser", "default")["allocations"],
            outcome.cell("rust-parser", "default")["frees"]);
}

}  // namespace
}  // namespace heapsoak::test
