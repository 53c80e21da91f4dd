// `each`, containers and loads, on processes that heapsoak did not start.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "support/containers.hpp"
#include "support/http.hpp"
#include "support/made_host.hpp"

namespace heapsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Words tiny_service(int leaked_bytes_a_second = 0) {
  return {test_program("tiny_service"), std::to_string(leaked_bytes_a_second)};
}

Words workloads_of(const Json& report) {
  Words names;
  for (const Json& cell : report.at("cells")) names.push_back(cell.at("workload"));
  std::ranges::sort(names);
  return names;
}

// Under whichever allocator it was first seen.
Json cell_named(const Json& report, const std::string& name) {
  for (const Json& cell : report.at("cells")) {
    if (cell.at("workload") == name) return cell;
  }
  return Json::object();
}

bool is_sampled(const LiveSoak& live, const std::string& name) {
  return cell_named(live.report(), name)["resident_bytes"].is_number();
}

class Host : public testing::Test {
 protected:
  void SetUp() override {
    if (host_.folder().empty()) GTEST_SKIP() << MadeHost::refusal;
  }
  std::string config(const std::string& more = "") const {
    return fmt::format("workloads: [{{name: host, process: {{cgroup: '{}', each: true}}{}}}]\n",
                       host_.folder().string(), more);
  }

  MadeHost host_;
};

TEST_F(Host, HasOnlyItsLeakingServiceNamedWithTheTimeToItsOwnLimit) {
  host_.limit_memory("leaky.service", 200 * mib);
  host_.start("leaky.service", tiny_service(500'000));
  // Its child is in another unit, as a login is that sshd has started.
  fs::create_directory(host_.folder() / "child.scope");
  host_.start("parent.service",
              {"sh", "-c", R"(sh -c 'echo $$ > "$1/cgroup.procs" && exec "$0" 500000' "$0" "$1" & exec "$0")",
               test_program("tiny_service"), host_.folder() / "child.scope"});
  host_.start("apps.slice/steady.service/workers", tiny_service());
  ASSERT_TRUE(eventually([&] { return try_read_file(host_.folder() / "child.scope/cgroup.procs") != ""; }));
  const SoakOutcome run = watch_in(Sandbox(), {"--each", "--cgroup", host_.folder(), "--duration", "12s"});
  EXPECT_EQ(run.status, 1) << run.out << run.err;
  EXPECT_THAT(workloads_of(run.report), ElementsAre("child", "leaky", "parent", "steady"));
  for (const char* name : {"child", "leaky"})
    EXPECT_THAT(failing_kinds(cell_named(run.report, name)), ElementsAre("leak")) << run.out;
  for (const char* name : {"parent", "steady"})
    EXPECT_THAT(failing_kinds(cell_named(run.report, name)), IsEmpty()) << run.out;
  EXPECT_EQ(cell_named(run.report, "leaky")["program"]["memory_limit_bytes"], 200 * mib);
}

TEST_F(Host, HasServicesThatComeRestartAndAgeOut) {
  LiveSoak live("serve", "trend: {window: 8s}\n" + config());
  host_.start("web.service", tiny_service());
  host_.start("job.scope", tiny_service());
  ASSERT_TRUE(eventually([&] { return is_sampled(live, "web") && is_sampled(live, "job"); }));
  host_.stop("web.service", SIGTERM);
  host_.start("other.slice/web.service", tiny_service());
  host_.stop("job.scope", SIGTERM);
  EXPECT_TRUE(eventually([&] { return live.value("cell_restarts_total", "web") == 1; }));
  EXPECT_TRUE(eventually([&] { return workloads_of(live.report()) == Words{"web"}; }));
  EXPECT_THAT(live.metrics(), Not(HasSubstr(R"(workload="job")")));

  live.folder().write("soak.yaml", config(", budget: {peak_resident: 1KiB}"));
  ASSERT_TRUE(live.reload());
  EXPECT_TRUE(eventually([&] { return live.has_finding("budget", "web"); }));
  EXPECT_EQ(live.value("cell_restarts_total", "web"), 1);
  EXPECT_THAT(workloads_of(live.stop(SIGTERM).report), ElementsAre("web"));
}

TEST_F(Host, BlamesAKillForMemoryOnItsVictimAloneAndTheDeathOfItsWatcherOnNobody) {
  host_.limit_memory("greedy.service", 32 * mib);
  const Sandbox signs;
  host_.start("greedy.service", {"sh", "-c", R"(until [ -e "$1" ]; do sleep 0.2; done; exec "$0" 200000000)",
                                 test_program("tiny_service"), signs / "go"});
  host_.start("shot.service", tiny_service());
  host_.start("steady.service", tiny_service());
  LiveSoak live("serve", config());
  signs.write("go", "");
  const auto findings = [&](const char* name) { return failing_kinds(cell_named(live.report(), name)); };
  ASSERT_TRUE(eventually([&] { return std::ranges::count(findings("greedy"), "memory_limit") == 1; }));
  host_.stop("shot.service", SIGKILL);
  ASSERT_TRUE(eventually([&] { return live.value("cell_up", "shot") == 0; }));
  EXPECT_THAT(findings("shot"), Not(testing::Contains("memory_limit")));

  for (const pid_t child : children_of(live.program().pid())) ::kill(child, SIGKILL);
  EXPECT_TRUE(eventually(
      [&] { return live.value("cell_restarts_total", "steady") == 1 && is_sampled(live, "steady"); }));
  EXPECT_THAT(findings("steady"), IsEmpty());
}

TEST_F(Host, ThatIsEmptyProvesNothingAndOneThatIsMissingIsRefused) {
  const SoakOutcome empty = watch_in(Sandbox(), {"--each", "--cgroup", host_.folder(), "--duration", "1s"});
  EXPECT_EQ(empty.status, 3) << empty.out << empty.err;
  EXPECT_THAT(empty.err, HasSubstr("No service runs yet"));
  const SoakOutcome missing = watch_in(Sandbox(), {"--each", "--cgroup", host_.folder() / "none"});
  EXPECT_EQ(missing.status, 2);
  EXPECT_THAT(missing.err, HasSubstr("there is no cgroup"));
}

TEST(WatchedContainer, IsFollowedByItsNameWhenItIsMadeAnew) {
  const Podman podman;
  if (const std::string obstacle = podman.unusable_because(); !obstacle.empty()) GTEST_SKIP() << obstacle;
  const std::string image = podman.make_image("tiny", test_program("tiny_service"));
  EXPECT_THAT(watch_in(Sandbox(), {"--container", "web"}).err,
              HasSubstr("no process is running for the container web"));
  podman.start("web", {image});
  LiveSoak live("serve", "workloads: [{name: web, process: {container: web}}]\n");
  podman.run({"rm", "--force", "--time", "0", "web"});
  podman.start("web", {image, "/program", "500000"});
  EXPECT_TRUE(eventually([&] { return live.value("live_bytes", "web") > 4 * megabyte; }));
  const SoakOutcome run = live.stop(SIGTERM);
  EXPECT_THAT(kinds(run.cell("web")), testing::Contains("leak")) << run.out;
  EXPECT_EQ(run.report["workloads"][0]["process"]["container"], "web");
}

class WatchedUnderLoad : public testing::Test {
 protected:
  SoakOutcome watch_under(const std::string& load) const {
    return watch_in(Sandbox(),
                    {"--match", "redis-.*" + port_, "--name", "redis", "--load", load, "--duration", "5s"});
  }

  const Sandbox folder_;
  const std::string port_ = std::to_string(hold_port().number);
  const RunningService redis_{
      {"redis-server", "--port", port_, "--bind", "127.0.0.1", "--dir", folder_.path(), "--save", ""}};
};

TEST_F(WatchedUnderLoad, IsReachedByItAndDoesNotTakeItIn) {
  const SoakOutcome run =
      watch_under(fmt::format("redis-cli -p {} -a hunter2hunter2 -r 1000 -i 0.05 ping", port_));
  const Json cell = cell_named(run.report, "redis");
  EXPECT_GE(cell["program"]["load_starts"], 1) << run.out << run.err;
  EXPECT_EQ(cell["program"]["processes_seen"], 1);
  EXPECT_THAT(run.out, Not(HasSubstr("The load")));
  EXPECT_THAT(run.report.dump(), Not(HasSubstr("hunter2")));
}

TEST_F(WatchedUnderLoad, FailsIfThatKeepsFailingAndIsInDoubtIfItGoesElsewhere) {
  EXPECT_THAT(failing_kinds(cell_named(watch_under("false").report, "redis")), ElementsAre("error"));
  const HeldPort stranger = hold_port();
  const SoakOutcome astray = watch_under(fmt::format("sh -c 'sleep 1' 127.0.0.1:{}", stranger.number));
  EXPECT_EQ(astray.status, 3);
  EXPECT_THAT(astray.out, HasSubstr(fmt::format("The load's port {} is served", stranger.number)));
}

}  // namespace
}  // namespace heapsoak::test
