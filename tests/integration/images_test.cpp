// Programs and services in containers, through a real podman.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "base/text.hpp"
#include "support/containers.hpp"

namespace heapsoak::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string image_load = "curl -sSf --rate 100/s http://127.0.0.1:{port}/[1-50]";

class Images : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::string cause = podman.unusable_because(); !cause.empty()) GTEST_SKIP() << cause;
  }
  void TearDown() override {
    if (!IsSkipped()) {
      EXPECT_TRUE(eventually([&] { return podman.container_names().empty(); }));
    }
  }

  std::string image_of(const std::string& program) const {
    return podman.make_image(program, test_program(program));
  }

  Podman podman;
  Sandbox folder;
};

TEST_F(Images, RunUnderAnAllocatorWhoseLibrariesTheyLackAndNameTheirSites) {
  const SoakOutcome run = exec_in(folder, "--allocators jemalloc --duration 12s --image " + image_of("front"),
                                  {"/program", "127.0.0.1", "{port}", "8000"}, {"--load", image_load});
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  const Json findings = failing_findings(run.cell("front", "jemalloc"));
  EXPECT_EQ(findings.at(0)["kind"], "leak");
  EXPECT_THAT(findings.at(0)["sites"].at(0)["frames"].at(0), HasSubstr("lose (front.c:"));
  EXPECT_THAT(run.out, HasSubstr("--image localhost/front"));
}

TEST_F(Images, ReachTheirServicesAndAreReachedOnLoopbackAlone) {
  const std::string image = image_of("front");
  const SoakOutcome run = soak_in(folder,
                                  fmt::format(R"(allocators: [glibc]
workloads:
  - name: front
    image: {0}
    command: /program 0.0.0.0 {{port}} 0 {{port.middle}}
    load: sh -c 'grep ":$(printf %04X {{port}}) 00000000:0000 0A" /proc/net/tcp >seen; mv seen listeners; {1}'
    services:
      cache: redis-server --port {{port.cache}} --bind 127.0.0.1 --dir {{dir}}
      middle: {{image: {0}, command: "/program 127.0.0.1 {{port.middle}} 0 {{port.cache}}"}}
)",
                                              image, image_load),
                                  "--duration 12s --checks budget");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(folder.read("listeners"), testing::MatchesRegex(" *[0-9]+: 0100007F:[^\n]*\n"));
  EXPECT_EQ(run.report["workloads"][0]["image"]["name"], image);
}

TEST_F(Images, WithMuslAreJudgedFromOutside) {
  const fs::path tree = folder / "tree";
  fs::create_directories(tree / "lib");
  ASSERT_EQ(
      run_program({"musl-gcc", "-o", tree / "program", source_dir() / "tests/programs/two_leaks.c"}).status,
      0);
  for (const fs::directory_entry& each : fs::directory_iterator("/lib")) {
    if (each.path().filename().string().starts_with("ld-musl"))
      fs::copy_file(each, tree / "lib" / each.path().filename());
  }
  run_program({"tar", "-C", tree, "-cf", folder / "tree.tar", "."});
  podman.run({"import", "--change", R"(ENTRYPOINT ["/program"])", "--change",
              R"(CMD ["blocks", "3000", "0"])", folder / "tree.tar", "localhost/musl"});
  const SoakOutcome run = exec_in(folder, "--duration 12s --image localhost/musl", {});
  EXPECT_EQ(run.status, 1) << run.out << run.err;
  ASSERT_EQ(run.cells().size(), 1);
  EXPECT_THAT(run.cell("musl", "own")["notes"], Contains(HasSubstr("since its C library is musl")));
}

TEST_F(Images, TellACrashFromAnExitAndNameWhatTheyLack) {
  const std::string flags =
      "--allocators glibc --duration 1m --image " + podman.make_image("shell", "/bin/sh");
  const SoakOutcome crash = exec(flags, {"/program", "-c", "echo last words; kill -SEGV $$"});
  EXPECT_EQ(crash.cells()[0]["findings"][0]["signal"], "SIGSEGV") << crash.out;
  EXPECT_THAT(crash.out, HasSubstr("last words"));
  const SoakOutcome absent = exec(flags, {"server"});
  EXPECT_EQ(absent.status, 2);
  EXPECT_THAT(absent.err, HasSubstr("it has no program 'server' on its PATH"));
}

TEST_F(Images, AreRemovedAfterAKillOfEveryProcessOfHeapsoak) {
  LiveSoak live(
      "run",
      fmt::format("allocators: [glibc]\nworkloads: [{{name: w, image: {}, command: /program blocks 0 0}}]",
                  image_of("two_leaks")),
      "--duration 10m");
  ASSERT_TRUE(eventually([&] { return live.cell("w")["program"]["processes"] > 0; }));
  EXPECT_EQ(podman.container_names().size(), 1);
  ::kill(live.workers().begin()->second, SIGKILL);
  live.program().stop(SIGKILL);
}

TEST_F(Images, AreExplained) {
  const SoakOutcome run = rerun_in(folder, "explain", "--duration 20s --image " + image_of("two_leaks"),
                                   {"/program", "blocks", "1000", "0"});
  const Json& leak = run.report["explanations"][0]["leaks"][0];
  EXPECT_THAT(leak["frames"].dump(), HasSubstr("accepted (two_leaks.c:")) << run.out << run.err;
  EXPECT_GT(leak["lost_bytes"], 0);
}

}  // namespace
}  // namespace heapsoak::test
