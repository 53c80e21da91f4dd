#include "runtimes/recognition.hpp"

#include <gmock/gmock.h>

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

}  // namespace
}  // namespace heapsoak::runtimes
