#include "config/files/container_engine.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <fmt/format.h>

#include "support/containers.hpp"

namespace heapsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Engine : public testing::Test {
 protected:
  ContainerEngine engine_that_runs(const std::string& script) {
    const fs::path file = scripts_.write("my engine", "#!/bin/sh\n" + script);
    fs::permissions(file, fs::perms::owner_all);
    ::setenv("HEAPSOAK_ENGINE", file.c_str(), 1);
    return ContainerEngine::find();
  }
  void TearDown() override { ::unsetenv("HEAPSOAK_ENGINE"); }

  Sandbox scripts_;
};

TEST_F(Engine, IsNamedWithItsFlags) {
  ::setenv("HEAPSOAK_ENGINE", "/bin/echo --remote", 1);
  EXPECT_THAT(ContainerEngine::find().command({"ps"}), ElementsAre("/bin/echo", "--remote", "ps"));
  ::setenv("HEAPSOAK_ENGINE", "podmann", 1);
  EXPECT_EQ(error_of([] { ContainerEngine::find(); }), "HEAPSOAK_ENGINE: there is no program 'podmann'");
}

TEST_F(Engine, ThatFailsIsNotTakenForAMissingContainer) {
  const ContainerEngine engine = engine_that_runs("echo no daemon >&2; exit 1");
  EXPECT_EQ(error_of([&] { engine.running("web"); }), "`my engine ps` exited with status 1: no daemon");
}

TEST_F(Engine, ThatHangsIsGivenUp) {
  EXPECT_THAT(engine_that_runs("sleep 100").ask({"ps"}, std::chrono::milliseconds(50)).complaint,
              HasSubstr("gave no answer within"));
}

TEST_F(Engine, OnAnotherMachineDoesNotLeadToAStrangerWithTheSameId) {
  const ContainerEngine engine = engine_that_runs(fmt::format("echo 0123456789abcdef {} /web", ::getpid()));
  EXPECT_THAT(error_of([&] { engine.running("web"); }),
              HasSubstr("the container web out of heapsoak's sight"));
}

TEST_F(Engine, FindsTheFirstProcessOfAContainerWhileItRuns) {
  const Podman podman;
  if (const std::string obstacle = podman.unusable_because(); !obstacle.empty()) GTEST_SKIP() << obstacle;
  podman.start("web", {podman.make_image("sleep", "/bin/sleep"), "/program", "100"});
  const ContainerEngine engine = ContainerEngine::find();
  const std::optional<RunningContainer> web = engine.running("web");
  ASSERT_TRUE(web);
  EXPECT_EQ(try_read_file(fmt::format("/proc/{}/comm", web->first_process)), "program\n");
  EXPECT_EQ(engine.running(web->id.substr(0, 12)).value().name, "web");
  EXPECT_FALSE(engine.running("--all"));
  podman.run({"stop", "--time", "0", "web"});
  EXPECT_FALSE(engine.running("web"));
  EXPECT_THAT(podman.container_names(), ElementsAre("web"));
}

}  // namespace
}  // namespace heapsoak::test
