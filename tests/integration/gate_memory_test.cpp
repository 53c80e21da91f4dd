// What a gate must catch in memory, and which runs may become baselines.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "base/error.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

struct CommandNights : testing::Test {
  void configure(const std::string& how, const std::string& more = "") const {
    folder.write("soak.yaml",
                 fmt::format("allocators: [glibc]\nworkloads:\n  - {{name: a, command: '{} {}', {}}}\n",
                             test_program("jobs"), how, more));
  }
  SoakOutcome night(int megabytes, const std::string& flags = "--checks regression --duration 1s") const {
    folder.write("megabytes", std::to_string(megabytes));
    return heapsoak_in(folder, "run soak.yaml --history h --listen off " + flags);
  }

  Sandbox folder;
};

TEST_F(CommandNights, FailARiseUntilItIsAccepted) {
  for (const auto& [how, measure] : {std::pair{"hold", "resident"}, {"hold-and-exit", "peak_resident"}}) {
    fs::remove_all(folder / "h");
    configure(how);
    ASSERT_EQ(night(50).status, 0);
    EXPECT_EQ(night(52).status, 0);
    for (int again = 0; again < 2; ++again) {
      const SoakOutcome worse = night(68);
      ASSERT_EQ(worse.status, 1) << worse.out;
      EXPECT_EQ(worse.cell("a")["findings"][0]["measure"], measure);
    }
    heapsoak_in(folder, "accept h");
    EXPECT_EQ(night(68).status, 0);
  }
}

TEST_F(CommandNights, ThatAllowedARiseOrDidNotLookAreNoBaseline) {
  configure("hold");
  ASSERT_EQ(night(20).status, 0);
  ASSERT_EQ(night(60, "--checks budget --duration 1s").status, 0);
  configure("hold", "allow: [regression]");
  for (int again = 0; again < 2; ++again) {
    const SoakOutcome allowed = night(60);
    EXPECT_EQ(allowed.status, 0);
    ASSERT_THAT(kinds(allowed.cell("a")), ElementsAre("regression"));
    EXPECT_THAT(allowed.out, Not(HasSubstr("crept up")));
  }
  heapsoak_in(folder, "accept h");
  EXPECT_THAT(kinds(night(60).cell("a")), IsEmpty());
}

TEST_F(CommandNights, AreInconclusiveIfMoreWorkCouldExplainTheRise) {
  ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
  folder.write("load.py",
               "import time\npipe = open('pipe', 'wb', 0)\nbytes_each = int(open('megabytes').read())\n"
               "while True:\n    pipe.write(b'x' * bytes_each)\n    time.sleep(0.01)\n");
  configure("keep-briefly pipe", "load: /usr/bin/python3 load.py");
  ASSERT_EQ(night(2, "--checks regression --duration 3s").status, 0);
  const SoakOutcome busier = night(8, "--checks regression --duration 3s");
  EXPECT_EQ(busier.status, 3) << busier.out;
  EXPECT_THAT(busier.out, HasSubstr("the load got through more work"));
}

struct PullRequest : testing::Test {
  PullRequest() {
    folder.write("corpus/one", "1");
    folder.write("soak.yaml",
                 "allocators: [glibc, jemalloc]\nworkloads: [{name: a, module: m.so, inputs: corpus}]\n");
    build("free(take(100));");
  }

  void build(const std::string& body) const {
    folder.write("m.c",
                 fmt::format("#include <stdlib.h>\nstatic void* kept;\nstatic size_t calls;\n"
                             "static void* take(size_t size) {{ return malloc(size); }}\n"
                             "int heapsoak_call(void* state, char* data, size_t size) {{ {} return 0; }}\n",
                             body));
    compile_library(folder, {"-g", "m.c", "-o", "m.so"});
  }
  SoakOutcome run(const std::string& flags = "--calls 200 --no-store") const {
    return heapsoak_in(
        folder, "run soak.yaml --checks budget,regression --history h --no-rerun --listen off " + flags);
  }

  Sandbox folder;
};

TEST_F(PullRequest, FailsAMissingFreeAndNamesItsSite) {
  build("free(malloc(8)); free(malloc(8)); free(take(100));");
  ASSERT_EQ(run("--calls 5000").status, 0);
  build("free(malloc(8)); free(malloc(8)); take(100);");
  const SoakOutcome leaky = run();
  ASSERT_EQ(leaky.status, 1) << leaky.out;
  const Json& finding = leaky.cell("a", "jemalloc")["findings"][0];
  EXPECT_EQ(finding["measure"], "live_blocks_per_call");
  EXPECT_EQ(finding["baseline_value"], 0);
  EXPECT_EQ(finding["value"], 1);
  ASSERT_EQ(finding["sites"].size(), 1);
  EXPECT_EQ(finding["sites"][0]["frames"][0], "take (m.c:4)");
  EXPECT_EQ(finding["sites"][0]["bytes"], 100);
}

TEST_F(PullRequest, FailsABlockThatGrowsWithEachCall) {
  build("free(kept); kept = take(100000);");
  ASSERT_EQ(run("--calls 200").status, 0);
  build("free(kept); kept = take(++calls * 300);");
  const SoakOutcome growing = run();
  ASSERT_EQ(growing.status, 1) << growing.out;
  EXPECT_EQ(growing.cell("a")["findings"][0]["measure"], "live_bytes_per_call");
  EXPECT_EQ(growing.cell("a")["findings"][0]["sites"][0]["frames"][0], "take (m.c:4)");
}

TEST_F(PullRequest, PassesBuffersThatAreKeptInPlaceOfAllocating) {
  ASSERT_EQ(run("--calls 200").status, 0);
  build("if (++calls <= 20) kept = take(900);");
  const SoakOutcome pooled = run();
  EXPECT_EQ(pooled.status, 0) << pooled.out;
}

TEST_F(PullRequest, ComparesCountsOnTheKeptInputs) {
  const std::string for_each_byte = "for (; size > 0; --size) { free(take(1)); ";
  build(for_each_byte + "}");
  ASSERT_EQ(run("--calls 200").status, 0);
  folder.write("corpus/two", "a far longer input");
  const SoakOutcome same = run();
  EXPECT_EQ(same.status, 0) << same.out;
  EXPECT_EQ(same.cell("a")["baseline"]["allocations_per_call"], Json({{"baseline", 1}, {"value", 1}}));
  build(for_each_byte + "free(take(1)); }");
  const SoakOutcome doubled = run("--calls 200");
  ASSERT_EQ(doubled.status, 1) << doubled.out;
  EXPECT_EQ(doubled.cell("a")["findings"][0]["value"], 2);

  ASSERT_EQ(run_program({"sh", "-c", "rm -rf h/*/build/*/inputs"}, folder.path()).status, 0);
  const SoakOutcome lost = run();
  EXPECT_EQ(lost.status, 3);
  EXPECT_THAT(lost.out, AllOf(HasSubstr("could not be compared"), HasSubstr("no copy of its inputs")));
}

TEST_F(PullRequest, IsInconclusiveIfOneCellOfSeveralCannotBeCompared) {
  const std::string head = "allocators: [glibc]\nworkloads:\n  - {name: a, module: m.so}\n";
  folder.write("soak.yaml", head + "  - {name: b, module: m.so, params: {size: 1}}\n");
  ASSERT_EQ(run("--calls 200").status, 0);
  folder.write("soak.yaml", head + "  - {name: b, module: m.so, params: {size: 2}}\n");
  const SoakOutcome changed = run();
  EXPECT_EQ(changed.status, 3);
  EXPECT_EQ(changed.cell("a")["verdict"], "pass");
  EXPECT_EQ(changed.cell("b")["verdict"], "inconclusive");
}

}  // namespace
}  // namespace heapsoak::test
