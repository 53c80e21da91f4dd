#include "base/machine.hpp"

#include <gtest/gtest.h>

#include "base/clock.hpp"
#include "base/proc.hpp"
#include "support/sandbox.hpp"

namespace heapsoak {
namespace {

TEST(Proc, ReadsMemoryFromAStatusFile) {
  const auto memory =
      parse_memory_status("Name:\tVmRSS: 1 kB\nVmHWM:\t  2048 kB\nVmRSS:\t1024 kB\nRssAnon:\t 512 kB\n");
  ASSERT_TRUE(memory);
  EXPECT_EQ(memory->resident, mib);
  EXPECT_EQ(memory->peak_resident, 2 * mib);
  EXPECT_EQ(memory->anonymous, mib / 2);
  EXPECT_FALSE(parse_memory_status("Name:\tx\nState:\tZ (zombie)\n"));
}

TEST(Clock, UsesTheCycleCounterOnlyWhereItIsFit) {
  const std::string fit = "flags\t\t: fpu rdtscp constant_tsc nonstop_tsc\n";
  EXPECT_TRUE(cycle_counter_is_fit(fit, "kvm-clock tsc acpi_pm\n"));
  EXPECT_FALSE(cycle_counter_is_fit(fit, "hpet acpi_pm\n"));
  EXPECT_FALSE(cycle_counter_is_fit("flags\t\t: fpu rdtscp constant_tsc\n", "tsc\n"));
  EXPECT_FALSE(cycle_counter_is_fit("", ""));
}

TEST(Machine, IsCutToTheTightestCgroupAboveTheProcess) {
  const test::Sandbox root;
  root.write("proc/meminfo", "MemTotal: 8388608 kB\n");
  EXPECT_EQ(describe_machine(root.path()).memory_bytes, 8 * gib);
  root.write("proc/self/mountinfo", "36 27 0:32 / /sys/fs/cgroup rw shared:9 - cgroup2 cgroup2 rw\n");
  root.write("proc/self/cgroup", "0::/jobs/night\n");
  root.write("sys/fs/cgroup/jobs/night/memory.max", "max\n");
  root.write("sys/fs/cgroup/jobs/memory.max", "1073741824\n");
  root.write("sys/fs/cgroup/jobs/cpu.max", "100000 100000\n");
  EXPECT_EQ(describe_machine(root.path()).memory_bytes, gib);
  EXPECT_EQ(describe_machine(root.path()).cores, 1);
}

}  // namespace
}  // namespace heapsoak
