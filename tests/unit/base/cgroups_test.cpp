#include "base/cgroups.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "support/sandbox.hpp"

namespace heapsoak {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// heapsoak is in /pods/own/watch, which is the root of its namespace.
class InPod : public testing::Test {
 protected:
  void SetUp() override {
    root.write("proc/self/cgroup", "0::/\n");
    root.write("host/pods/own/watch/cgroup.procs", fmt::format("{}\n", ::getpid()));
    for (const char* other : {"pods/a/app", "pods/z/app", "pods/own/beside", "system/x.slice:cri:1"})
      root.write(fs::path("host") / other / "cgroup.procs", "7\n");
  }

  std::vector<std::string> folders_for(const std::string& path) {
    root.write("proc/7/cgroup", "0::" + path + "\n");
    std::vector<std::string> folders;
    for (const fs::path& each : Cgroups(root.path()).of_process("7", "memory"))
      folders.push_back(each.lexically_relative(root.path()));
    return folders;
  }

  test::Sandbox root;
};

TEST_F(InPod, OtherCgroupsAreFoundInTheHostsMount) {
  root.write("proc/self/mountinfo",
             "1 0 0:30 / /host ro - cgroup2 cgroup2 rw\n2 1 0:30 /../../.. /host ro - cgroup2 cgroup2 rw\n");
  EXPECT_THAT(folders_for("/../../z/app"),
              ElementsAre("host", "host/pods", "host/pods/z", "host/pods/z/app"));
  EXPECT_EQ(folders_for("/../beside").back(), "host/pods/own/beside");
  EXPECT_EQ(folders_for("/").back(), "host/pods/own/watch");
  EXPECT_EQ(folders_for("/../../../system/x.slice:cri:1").back(), "host/system/x.slice:cri:1");
  EXPECT_THAT(folders_for("/../../gone"), IsEmpty());
}

TEST_F(InPod, ItsOwnMountNeverStandsForAnothersCgroup) {
  root.write("proc/self/mountinfo", "1 0 0:30 / /host/pods/own/watch ro - cgroup2 cgroup2 rw\n");
  EXPECT_THAT(folders_for("/../../z/app"), IsEmpty());
  root.write("proc/7/mountinfo", "1 0 0:30 /../../z/app /sys/fs/cgroup ro - cgroup2 cgroup2 rw\n");
  root.write("proc/7/root/sys/fs/cgroup/memory.max", "max\n");
  EXPECT_THAT(folders_for("/../../z/app"), ElementsAre("proc/7/root/sys/fs/cgroup"));
}

TEST(Cgroups, OfVersionOneAreMountedByControllerAndFromAnyDepth) {
  const test::Sandbox root;
  root.write("proc/self/cgroup", "3:cpu,cpuacct:/box/a\\x2db/job\n0::/\n");
  root.write("proc/self/mountinfo",
             "1 0 0:30 /box/a\\134x2db /my\\040cpu ro - cgroup cgroup rw,cpu,cpuacct\n"
             "2 0 0:31 / /unified ro master:3 - cgroup2 cgroup2 rw\n");
  root.write("my cpu/job/cpu.shares", "2\n");
  root.write("unified/cgroup.procs", "");
  const Cgroups cgroups(root.path());
  EXPECT_THAT(cgroups.of_process("self", "cpu"), ElementsAre(root / "my cpu", root / "my cpu/job"));
  EXPECT_THAT(cgroups.of_process("self", "pids"), ElementsAre(root / "unified"));
  EXPECT_THAT(cgroups.at("/box/other/job", "cpu"), IsEmpty());
}

}  // namespace
}  // namespace heapsoak
