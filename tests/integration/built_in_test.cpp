// Allocators that are linked into a program, and jemalloc from outside.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "support/http.hpp"
#include "support/running_service.hpp"
#include "support/runtime_programs.hpp"

namespace heapsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class BuiltIn : public testing::TestWithParam<std::string> {
 protected:
  const Sandbox folder;
  const fs::path program = with_built_in(folder, GetParam());
  const std::string allocator = GetParam() == "tcmalloc" ? "tcmalloc" : "jemalloc";
};

TEST_P(BuiltIn, IsCountedAsOneCellWhateverIsAskedFor) {
  const SoakOutcome run = soak_in(
      folder,
      fmt::format(
          "jobs: 2\nworkloads: [{{name: healthy, command: ['{0}', healthy]}}, {{name: leak, command: ['{0}', leak]}}]",
          program.string()),
      "--allocators glibc,mimalloc --duration 6s");
  ASSERT_EQ(run.cells().size(), 2) << run.err;
  const Json& healthy = run.cell("healthy", allocator);
  EXPECT_THAT(failing_kinds(healthy), IsEmpty()) << run.out;
  // 4,000 blocks of 16 to 2,015 bytes.
  EXPECT_NEAR(healthy["live_bytes"].get<double>(), 4'070'000, 200'000);
  EXPECT_LT(healthy["resident_account"]["outside_allocator_bytes"], 5 * megabyte);
  const Json& leak = run.cell("leak", allocator);
  ASSERT_THAT(failing_kinds(leak), ElementsAre("leak")) << run.out;
  EXPECT_THAT(failing_findings(leak)[0]["sites"][0]["frames"].dump(), HasSubstr("lose (own_allocator.c:"));
}

TEST_P(BuiltIn, IsNamedThoughItIsStripped) {
  ASSERT_EQ(run_program({"strip", program}).status, 0);
  const SoakOutcome run = exec_in(folder, "--duration 2s", {program, "healthy"});
  ASSERT_EQ(run.cells().size(), 1);
  EXPECT_EQ(run.cell(GetParam(), allocator)["live_bytes"], nullptr);
  const Program running({program, "healthy"});
  EXPECT_EQ(
      watch_in(Sandbox(), {std::to_string(running.pid()), "--duration", "1s"}).cells().at(0)["allocator"],
      allocator);
}

INSTANTIATE_TEST_SUITE_P(Allocators, BuiltIn, testing::Values("jemalloc", "prefixed", "tcmalloc"),
                         [](const auto& each) { return each.param; });

TEST(BuiltInJemalloc, IsExplainedAndTunedByItsOwnSettings) {
  const Sandbox explained;
  const fs::path program = with_built_in(explained, "prefixed");
  const Json leak = rerun_in(explained, "explain", "--duration 9s", {program, "leak"})
                        .report["explanations"][0]["leaks"][0];
  EXPECT_THAT(leak["frames"].dump(), HasSubstr("lose (own_allocator.c:"));
  EXPECT_GT(leak["lost_bytes"], 0);
  const SoakOutcome tuned = rerun_in(Sandbox(), "tune", "--duration 20s", {program, "healthy"});
  const std::string candidates = tuned.report["tunings"][0].dump();
  EXPECT_THAT(candidates, HasSubstr("MALLOC_CONF")) << tuned.out;
  EXPECT_THAT(candidates, testing::Not(testing::AnyOf(HasSubstr("glibc"), HasSubstr("LD_PRELOAD"))));
}

TEST(BuiltInJemalloc, BlocksThatGoWithTheirArenaAreNoLeak) {
  const Sandbox folder;
  const SoakOutcome run = exec_in(folder, "--duration 6s", {with_built_in(folder, "jemalloc"), "arena"});
  EXPECT_THAT(failing_kinds(run.cells().at(0)), IsEmpty()) << run.out;
  EXPECT_THAT(run.cells().at(0)["notes"].dump(), HasSubstr("never seen to be freed"));
}

// A script that runs in Redis itself, again and again.
Json watch_redis(const std::string& script) {
  const std::string port = std::to_string(hold_port().number);
  const Program redis({"redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""});
  const Words client{"redis-cli", "-p", port};
  const auto tell = [&](const Words& more) {
    Words words = client;
    words.insert(words.end(), more.begin(), more.end());
    return words;
  };
  EXPECT_TRUE(eventually([&] {
    return run_program(
               tell({"eval", "for key = 1, 700 do redis.call('setrange', 'ballast' .. key, 16000, 'x') end",
                     "0"}))
               .status == 0;
  }));
  const Program load(
      tell({"-r", "-1", "-i", "0.1", "eval", "local turn = redis.call('incr', 'turn') " + script, "0"}));
  const SoakOutcome run = watch_in(Sandbox(), {std::to_string(redis.pid()), "--duration", "15s"});
  return run.cell("redis-server", "jemalloc");
}

TEST(WatchedJemalloc, TellsALeakFromFragmentation) {
  if (::geteuid() != 0) GTEST_SKIP() << "reading another process needs root";
  const Json leaking =
      watch_redis("for key = 1, 200 do redis.call('set', turn .. ':' .. key, string.rep('x', 300)) end");
  ASSERT_THAT(failing_kinds(leaking), ElementsAre("leak")) << leaking["findings"];
  EXPECT_THAT(leaking["findings"][0]["message"].get<std::string>(), HasSubstr("more blocks of 320 B"));
  // One value in 32 stays, in ever new classes of size, and more ballast goes.
  const Json scattered = watch_redis(
      "local size = 64 * 1.03 ^ turn local count = math.floor(1000000 / size) "
      "for key = 1, count do redis.call('set', turn .. ':' .. key, string.rep('x', size)) end "
      "for key = 1, count do if key % 32 > 0 then redis.call('del', turn .. ':' .. key) end end "
      "redis.call('del', 'ballast' .. 4 * turn, 'ballast' .. 4 * turn + 1, 'ballast' .. 4 * turn + 2, 'ballast' .. 4 * turn + 3)");
  EXPECT_THAT(failing_kinds(scattered), ElementsAre("fragmentation"))
      << scattered["findings"] << scattered["inconclusive_because"];
}

}  // namespace
}  // namespace heapsoak::test
