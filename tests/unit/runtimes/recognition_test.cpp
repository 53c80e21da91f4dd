#include "runtimes/recognition.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include "runtimes/list.hpp"
#include "support/sandbox.hpp"

namespace heapsoak::runtimes {
namespace {

TEST(Runtime, IsKnownByItsCodeAndNotByItsName) {
  const test::Sandbox folder;
  fs::copy_file("/usr/bin/perl", folder / "sleep");
  fs::copy_file("/bin/sleep", folder / "node1");
  fs::copy_file("/usr/bin/promtool", folder / "java");
  EXPECT_EQ(runtime_of_file(folder / "sleep"), find_runtime("perl"));
  EXPECT_EQ(runtime_of_file(folder / "java"), find_runtime("go"));
  EXPECT_EQ(runtime_of_file(folder / "node1"), nullptr);
  EXPECT_EQ(runtime_of_file(folder / "python3"), nullptr);
}

TEST(Runtime, HasItsCodeInTheLargestMappingOfItsFile) {
  const auto area = [](std::uintptr_t begin, std::uintptr_t mebibytes, std::string_view name) {
    return MemoryArea{.range = {begin << 30, (begin << 30) + (mebibytes << 20)},
                      .permissions = "r-xp",
                      .name = name,
                      .inode = name.size()};
  };
  const std::array areas{area(1, 1, "/usr/bin/perl"), area(2, 30, "/usr/bin/perl"),
                         area(3, 60, "/bin/sleep")};
  const auto [runtime, code] = find_runtime_code(::getpid(), areas);
  EXPECT_EQ(runtime, find_runtime("perl"));
  EXPECT_EQ(code.range.begin, areas[1].range.begin);
}

}  // namespace
}  // namespace heapsoak::runtimes
