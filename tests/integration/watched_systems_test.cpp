// What heapsoak reads of glibc and of the kernel, where processes and their surroundings are out of the
// ordinary.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "support/running_service.hpp"

namespace heapsoak::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class AsRoot : public testing::Test {
  void SetUp() override {
    if (::geteuid() != 0) GTEST_SKIP() << "these need other users and namespaces, and so root";
  }
};
using WatchedHeap = AsRoot;
using WatchedLimits = AsRoot;

const Words with_shipped_rights{"setpriv", "--bounding-set=-all,+sys_ptrace,+dac_read_search",
                                "--inh-caps=-all"};

Words joined(Words first, const Words& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

Words in_cgroup(const LimitedCgroup& cgroup, const Words& command) {
  return joined({"sh", "-c", R"(echo $$ > "$0/cgroup.procs" && exec "$@")", cgroup.folder()}, command);
}

SoakOutcome watch_under(const Words& wrapper, const RunningService& service,
                        const std::string& duration = "2s") {
  const Sandbox folder;
  const Words command =
      heapsoak_command({"watch", service.id(), "--duration", duration, "--listen", "off", "--out", "out"});
  return with_report(run_program(joined(wrapper, command), folder.path()), folder);
}

TEST_F(WatchedHeap, HasEveryPageOfItsMappedBlocksAsUnderExec) {
  constexpr double blocks = 400 * 40 * 4096;
  const RunningService service({test_program("watched"), "blocks"});
  for (const SoakOutcome& run : {watch_under({}, service), exec("--allocators glibc --duration 3s",
                                                                {test_program("watched"), "blocks"})}) {
    const Json& account = run.cell("watched")["resident_account"];
    // A page for each block would be 1.6 MiB.
    EXPECT_NEAR(account["live_bytes"].get<double>(), blocks, megabyte / 4) << account;
  }
}

TEST_F(WatchedHeap, IsReadThoughTheFirstThreadHasExited) {
  const std::string mark = fmt::format("mark-{}", ::getpid());
  const RunningService service({test_program("watched"), "headless", mark});
  const SoakOutcome run =
      watch_in(Sandbox(), {"--match", "headless " + mark + "$", "--name", "web", "--duration", "8s"});
  EXPECT_THAT(failing_kinds(run.cell("web")), testing::ElementsAre("leak")) << run.out;
  EXPECT_THAT(run.out, HasSubstr("more `Session`"));
  EXPECT_EQ(run.report["workloads"][0]["process"]["program"], test_program("watched"));
}

TEST_F(WatchedHeap, IsReadInEachOfTwoThousandProcesses) {
  const RunningService service({test_program("watched"), "crowd", "2000"});
  const SoakOutcome run = watch_under({}, service, "5s");
  EXPECT_EQ(run.cell("watched")["program"]["processes"], 2000) << run.out;
  EXPECT_EQ(run.cell("watched")["program"]["uncounted_because"], nullptr);
  EXPECT_GT(run.cell("watched")["live_bytes"], 2000 * 1000);
}

TEST_F(WatchedHeap, OfAJvmIsReadBesideItsOwnLargeOne) {
  const Sandbox folder;
  const fs::path source = folder.write("Idle.java", R"(class Idle {
  public static void main(String[] arguments) throws Exception {
    System.out.println("ready");
    Thread.sleep(600_000);
  }
})");
  const RunningService service(
      {"java", "-Xms2g", "-Xmx2g", "-XX:+AlwaysPreTouch", "-XX:-UsePerfData", source});
  const SoakOutcome run = watch_under({}, service);
  EXPECT_EQ(run.cell("java")["program"]["uncounted_because"], nullptr);
  EXPECT_THAT(run.out, HasSubstr("heap, in use"));
}

TEST_F(WatchedHeap, InPartsSaysSo) {
  const RunningService service({test_program("watched"), "parted"});
  const SoakOutcome run = watch_under({}, service);
  EXPECT_EQ(run.cell("watched")["live_bytes"], nullptr);
  EXPECT_THAT(run.cell("watched")["notes"].dump(), HasSubstr("could not extend its main heap"));
}

TEST_F(WatchedHeap, ThatIsRefusedToRootAsksOnlyForTheCapabilities) {
  const RunningService service({"setpriv", "--reuid=12345", "sh", "-c", "echo ready; exec sleep 600"});
  const SoakOutcome run =
      watch_under({"setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-sys_ptrace"}, service);
  EXPECT_THAT(run.cells().at(0)["notes"].dump(),
              testing::AllOf(HasSubstr("CAP_SYS_PTRACE"), Not(HasSubstr("as root"))));
}

TEST_F(WatchedHeap, IsOfTheProgramByTheNameThatStartedIt) {
  const Sandbox folder;
  fs::create_symlink(test_program("watched"), folder / "web-server");
  const RunningService absolute({folder / "web-server", "steady"});
  const RunningService relative({"env", "--chdir", folder.path(), "./web-server", "steady"});
  const RunningService script({"sh", "-c", R"(printf '#!%s steady\n' "$1" > "$0"; chmod +x "$0"; exec "$0")",
                               folder / "script", test_program("watched")});
  const Json workloads = watch_in(Sandbox(), {absolute.id(), relative.id(), script.id(), "--duration", "1s"})
                             .report["workloads"];
  EXPECT_EQ(workloads[0]["process"]["program"], (folder / "web-server").string());
  EXPECT_EQ(workloads[1]["process"]["program"], (folder / "web-server").string());
  EXPECT_EQ(workloads[2]["process"]["program"], test_program("watched"));
}

TEST_F(WatchedLimits, OnMemoryAreTheTargetsFromAnotherCgroupNamespace) {
  const LimitedCgroup own(fmt::format("heapsoak-test-own-{}", ::getpid()), 512 * mib);
  const LimitedCgroup other(fmt::format("heapsoak-test-other-{}", ::getpid()), 96 * mib);
  if (own.folder().empty() || run_program({"unshare", "--cgroup", "true"}).status != 0)
    GTEST_SKIP() << "no cgroup with a namespace of its own can be made here";
  const RunningService service(in_cgroup(other, {test_program("watched"), "steady"}));
  const SoakOutcome run =
      watch_under(in_cgroup(own, joined({"unshare", "--cgroup"}, with_shipped_rights)), service);
  EXPECT_EQ(run.cell("watched")["program"]["memory_limit_bytes"], 96 * mib) << run.out;
  EXPECT_GT(run.cell("watched")["program"]["cgroup_bytes"], 8 * mib);
}

TEST_F(WatchedLimits, OnMemoryTakeInThatOnItsAddressSpace) {
  const RunningService service({"prlimit", "--as=300000000", test_program("fates"), "exits", "0"});
  const SoakOutcome run = watch_in(Sandbox(), {service.id(), "--duration", "1s"});
  EXPECT_NEAR(run.cells().at(0)["program"]["memory_limit_bytes"].get<double>(), 2.95e8, 5e6) << run.out;
}

TEST_F(WatchedLimits, OnDescriptorsAndThreadsAreThoseOfAnotherUsersProcess) {
  const LimitedCgroup own(fmt::format("heapsoak-test-own-{}", ::getpid()), 55, "pids");
  const LimitedCgroup other(fmt::format("heapsoak-test-other-{}", ::getpid()), 77, "pids");
  if (own.folder().empty()) GTEST_SKIP() << "no cgroup can be made here";
  const RunningService service(in_cgroup(other, {"prlimit", "--nofile=123:456", "setpriv", "--reuid=12345",
                                                 "sh", "-c", "echo ready; exec sleep 600"}));
  const SoakOutcome run = watch_under(in_cgroup(own, with_shipped_rights), service);
  const Json& resources = run.cells().at(0)["resources"];
  EXPECT_EQ(resources["descriptors"]["limit"], 123) << resources;
  EXPECT_EQ(resources["threads"]["limit"], 77) << resources;
}

}  // namespace
}  // namespace heapsoak::test
