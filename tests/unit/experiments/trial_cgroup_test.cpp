#include "experiments/tune/trial_cgroup.hpp"

#include <gmock/gmock.h>

#include "support/sandbox.hpp"

namespace heapsoak::tune {
namespace {

using testing::HasSubstr;
using testing::VariantWith;

TEST(TrialCgroup, TheCacheOfFilesCanBeDroppedAndATmpfsCannot) {
  EXPECT_EQ(droppable_bytes_in("anon 5\nfile 100\nkernel 7\nshmem 30\nfile_mapped 9\nshmem_thp 0\n"), 70);
  EXPECT_EQ(droppable_bytes_in("cache 1\nshmem 1\nmapped_file 9\ntotal_cache 100\ntotal_shmem 60\n"), 40);
}

TEST(TrialCgroup, InVersion2ItStandsBesideOursUnlessThatEscapesALimit) {
  const test::Sandbox root;
  const auto write = [&](const fs::path& file, const std::string& text) {
    fs::create_directories((root / file).parent_path());
    root.write(file, text);
  };
  const auto place = [&] { return place_for_cgroups(Cgroups(root.path())); };
  write("proc/self/mountinfo", "30 24 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
  write("proc/self/cgroup", "0::/app.slice/shell.scope\n");
  write("sys/fs/cgroup/app.slice/shell.scope/memory.max", "max\n");
  write("sys/fs/cgroup/app.slice/cgroup.subtree_control", "pids\n");
  EXPECT_THAT(place(), VariantWith<std::string>(HasSubstr("memory controller")));
  write("sys/fs/cgroup/app.slice/cgroup.subtree_control", "memory pids\n");
  EXPECT_THAT(place(), VariantWith<fs::path>(root / "sys/fs/cgroup/app.slice"));
  write("sys/fs/cgroup/app.slice/shell.scope/memory.max", "1073741824\n");
  EXPECT_THAT(place(), VariantWith<std::string>(HasSubstr("escape the memory.max")));
}

}  // namespace
}  // namespace heapsoak::tune
