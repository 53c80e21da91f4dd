// `known_sites` on real processes: what they excuse, and what they must not hide.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

struct TwoLeaks {
  std::string kind;
  std::string accepted;
  std::string other;
  std::string finding;
};

void PrintTo(const TwoLeaks& leaks, std::ostream* out) { *out << leaks.kind; }

class KnownSiteOf : public testing::TestWithParam<TwoLeaks> {};

TEST_P(KnownSiteOf, IsShownAndHidesNoOtherLeak) {
  const auto& [kind, accepted, other, finding] = GetParam();
  const auto workload = [&, &kind = kind, &accepted = accepted](const std::string& name,
                                                                const std::string& beside) {
    return fmt::format("  - {{name: {}, command: [{}, {}, {}, {}], known_sites: [accepted]}}\n", name,
                       test_program("two_leaks"), kind, accepted, beside);
  };
  const SoakOutcome run =
      soak("jobs: 2\nallocators: [glibc]\nworkloads:\n" + workload("alone", "0") + workload("beside", other),
           "--duration 8s");
  const Json& alone = run.cell("alone");
  EXPECT_EQ(alone["verdict"], "pass") << run.out;
  EXPECT_THAT(alone["notes"].dump(),
              testing::ContainsRegex(R"(Known sites gained .* accepted \(two_leaks.c)"));
  const Json findings = failing_findings(run.cell("beside"));
  ASSERT_THAT(failing_kinds(run.cell("beside")), testing::ElementsAre(finding)) << run.out;
  EXPECT_THAT(findings[0]["sites"].dump(),
              testing::AllOf(HasSubstr("other ("), Not(HasSubstr("accepted ("))));
  EXPECT_THAT(run.out, HasSubstr(R"(known_sites: ["accepted",)"));
}

INSTANTIATE_TEST_SUITE_P(Kinds, KnownSiteOf,
                         testing::Values(TwoLeaks{"blocks", "2000", "100", "leak"},
                                         TwoLeaks{"descriptors", "60", "20", "resource_leak"},
                                         TwoLeaks{"mappings", "100", "40", "off_heap_growth"}),
                         testing::PrintToStringParamName());

TEST(KnownSite, ThatAFindingOffersMakesItPassAndOneThatMatchesNothingIsNoted) {
  const Words command{test_program("two_leaks"), "blocks", "1000", "0"};
  const SoakOutcome first = exec("--allocators glibc --duration 5s --known-site fixed_long_ago", command);
  EXPECT_EQ(first.status, 1);
  EXPECT_THAT(first.cells()[0]["notes"], Contains(HasSubstr("'fixed_long_ago' matches no stack")));
  EXPECT_THAT(first.out, HasSubstr("--known-site keep_one"));
  EXPECT_EQ(exec("--allocators jemalloc --duration 5s --known-site keep_one", command).status, 0);
}

TEST(KnownSite, MayBeALibraryWithLinesAndExplainLeavesItOut) {
  const Sandbox folder;
  compile_library(folder, {"-g", "-O1", "-fno-builtin", "-o", "libvendor.so", "-Dmain=run",
                           source_dir() / "tests/programs/two_leaks.c"});
  folder.write("user.c",
               "int run(int, char**);\nint main(int count, char** words) { return run(count, words); }\n");
  ASSERT_EQ(run_program({"cc", "user.c", "-o", "user", folder / "libvendor.so"}, folder.path()).status, 0);
  const SoakOutcome run = rerun_in(folder, "explain", "--duration 15s --known-site libvendor.so",
                                   {"./user", "blocks", "1000", "0"});
  EXPECT_EQ(run.status, 0) << run.out;
  EXPECT_THAT(run.report["explanations"][0]["leaks"], testing::IsEmpty());
}

TEST(KnownSites, ThatAReloadTakesAwayExcuseNothingMore) {
  const std::string config =
      fmt::format("allocators: [glibc]\nworkloads:\n  - name: w\n    command: [{}, blocks, 1000, 0]\n",
                  test_program("two_leaks"));
  LiveSoak live("serve", config + "    known_sites: [accepted]\n");
  ASSERT_TRUE(eventually(
      [&] { return live.cell("w")["notes"].dump().find("Known sites gained") != std::string::npos; }));
  live.folder().write("soak.yaml", config);
  ASSERT_TRUE(live.reload());
  EXPECT_TRUE(eventually([&] { return live.has_finding("leak", "w"); }));
}

}  // namespace
}  // namespace heapsoak::test
