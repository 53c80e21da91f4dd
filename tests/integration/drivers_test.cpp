// Drivers: real npm packages through their own glue, the boundary, and a driver's own mistakes.
#include <gmock/gmock.h>

#include "base/error.hpp"
#include "support/wasm.hpp"

namespace heapsoak::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

// `body` is that of setup(), in which `exports` are those of bare.c.
SoakOutcome drive(const std::string& body, const std::string& calls = "50") {
  const Sandbox folder;
  folder.write("drive.mjs",
               "export async function setup(host) {\nconst { exports } = host.instantiate();\n" + body + "}");
  return soak_in(folder,
                 fmt::format("seed: 4\ncall_timeout: 3s\nworkloads:\n  - {{name: w, params: {{a: b}}, "
                             "wasm: {{builds: {{b: '{}'}}, driver: drive.mjs}}}}\n",
                             test_wasm("bare")),
                 "--checks budget --calls " + calls);
}

TEST(Drivers, FailSqlJsUntilItsStatementsAreFreed) {
  const SoakOutcome run =
      run_example("run", "packages.yaml", "--workloads sql-freed,sql-never-freed --calls 15000");
  EXPECT_EQ(run.cell("sql-freed", "sql.js")["verdict"], "pass") << run.out;
  const Json& leaking = run.cell("sql-never-freed", "sql.js");
  EXPECT_THAT(kinds(leaking), Contains("growth")) << run.out;
  EXPECT_GT(leaking["wasm"]["growth_steps"], 0);
  EXPECT_EQ(leaking["allocations_per_call"], nullptr);
}

TEST(Drivers, FailTiktokenUntilItsEncodersAreFreedAndCountItsGlue) {
  const SoakOutcome run =
      run_example("run", "packages.yaml", "--workloads tiktoken-freed,tiktoken-never-freed --calls 600");
  const Json& sound = run.cell("tiktoken-freed", "tiktoken");
  EXPECT_EQ(sound["verdict"], "pass") << run.out;
  EXPECT_THAT(kinds(run.cell("tiktoken-never-freed", "tiktoken")), Contains("growth")) << run.out;
  // Three strings go in, and the one that is not ASCII is reallocated twice.
  EXPECT_GE(sound["wasm"]["boundary"]["allocations_per_call"], 5);
}

TEST(Drivers, CountTheGlueApartAndTimeTheBoundary) {
  const SoakOutcome run = run_example("run", "boundary.yaml", "--calls 200 --checks budget");
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  for (const auto& [name, allocations] :
       {std::pair{"buffers-per-record", 512}, {"reused-buffers", 0}, {"batch", 0}, {"kept-inside", 0}}) {
    const Json& cell = run.cell(name, "dlmalloc");
    const Json& boundary = cell["wasm"]["boundary"];
    EXPECT_EQ(boundary["allocations_per_call"], allocations) << name;
    EXPECT_EQ(boundary["frees_per_call"], allocations) << name;
    EXPECT_EQ(boundary["bytes_per_call"], allocations * 64) << name;
    EXPECT_EQ(cell["allocations_per_call"], allocations) << name;
    EXPECT_TRUE(boundary["share"].is_number()) << name;
  }
}

TEST(Drivers, GetTheirSettingsAndMayAwait) {
  const SoakOutcome run = drive(R"(
    if (host.seed !== 4 || host.params.a !== "b" || !host.build.endsWith("bare.wasm")) throw new Error("unlike");
    let calls = 0;
    return { async call() { await null; if (++calls % 10 === 0) throw new Error("a tenth"); } };)");
  const Json& cell = run.cell("w", "b");
  EXPECT_EQ(cell["failed_calls"], 5);
  ASSERT_THAT(kinds(cell), ElementsAre("error"));
  EXPECT_THAT(cell["findings"][0]["message"], HasSubstr("threw: a tenth"));
  EXPECT_EQ(cell["wasm"]["boundary"]["share"], nullptr);
}

TEST(Drivers, CountAnInstanceThatACallMakesUntilItIsCollected) {
  const auto memory_after = [](const std::string& keeping) {
    const std::string body = fmt::format(R"(
      const module = new WebAssembly.Module((await import("node:fs")).readFileSync(host.build));
      const kept = [];
      return {{ call() {{ const instance = new WebAssembly.Instance(module); {} }} }};)",
                                         keeping);
    return drive(body, "4000").cell("w", "b")["linear_memory_bytes"].get<std::uint64_t>();
  };
  const std::uint64_t all = memory_after("kept.push(instance);");
  EXPECT_EQ(all, 4001 * 128 * kib);
  EXPECT_LT(memory_after(""), all / 2);
}

TEST(Drivers, HangOnAPromiseThatNeverSettles) {
  EXPECT_THAT(kinds(drive("return { call: () => new Promise(() => {}) };").cell("w", "b")),
              ElementsAre("hang"));
}

TEST(Drivers, AreToldOfTheirMistakes) {
  for (const auto& [body, cause] : {std::pair{"return {};", "gave no function `call`"},
                                    {"throw new Error('no table');", "threw: no table"},
                                    {"await import('no-such-package');", "no-such-package"},
                                    {"return {{{;", "drive.mjs threw"}}) {
    const SoakOutcome run = drive(body);
    EXPECT_EQ(run.status, 2) << body;
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
}

// Older engines ignore the options, so a stand-in below heapsoak's own notes them.
TEST(Drivers, PassCompileOptionsOn) {
  const Sandbox folder;
  folder.write("spy.cjs", R"(globalThis.seen = [];
    WebAssembly.Module = new Proxy(WebAssembly.Module, {construct: (real, [bytes, options]) => (seen.push(options?.builtins), new real(bytes))});)");
  fs::permissions(folder.write("node", fmt::format("#!/bin/sh\nexec node --require '{}' \"$@\"\n",
                                                   (folder / "spy.cjs").string())),
                  fs::perms::owner_all);
  folder.write("drive.mjs", R"(import { readFileSync } from "node:fs";
    export async function setup(host) {
      const [bytes, options] = [readFileSync(host.build), { builtins: ["js-string"] }];
      const response = { arrayBuffer: async () => bytes };
      new WebAssembly.Module(bytes, options);
      await WebAssembly.compile(bytes, options);
      await WebAssembly.compileStreaming(response, options);
      await WebAssembly.instantiate(bytes, {}, options);
      await WebAssembly.instantiateStreaming(response, {}, options);
      if (seen.filter(Boolean).length % 5 !== 0 || !seen.at(-1)) throw new Error("options were dropped");
      return { call() {} };
    })");
  ::setenv("HEAPSOAK_NODE", (folder / "node").c_str(), 1);
  const SoakOutcome run =
      soak_in(folder,
              fmt::format("workloads: [{{name: w, wasm: {{builds: {{b: '{}'}}, driver: drive.mjs}}}}]",
                          test_wasm("bare")),
              "--checks budget --calls 5");
  ::unsetenv("HEAPSOAK_NODE");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

}  // namespace
}  // namespace heapsoak::test
