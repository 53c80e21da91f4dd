#include "runtimes/shared/tuned_garbage.hpp"

#include <gtest/gtest.h>

#include "base/units.hpp"
#include "runtimes/list.hpp"

namespace heapsoak::runtimes {
namespace {

using namespace std::string_literals;

TEST(TunedGarbage, IsReadFromArgumentsAndVariablesHoweverTheyAreSpelt) {
  EXPECT_EQ(tuned_garbage_in("node\0--max-semi-space-size=128\0app.js"s, node_runtime), 384 * mib);
  EXPECT_EQ(
      tuned_garbage_in("NODE_OPTIONS=--min_semi_space_size=64 --max_semi_space_size=32\0"s, node_runtime),
      192 * mib);
  EXPECT_EQ(
      tuned_garbage_in("RUBY_GC_MALLOC_LIMIT=1000\0RUBY_GC_MALLOC_LIMIT_MAX=2M\0RUBY_GC_OLDMALLOC_LIMIT=1g"s,
                       ruby_runtime),
      gib + 2 * mib);
}

TEST(TunedGarbage, IsNoneWithoutASettingOfItsOwnRuntime) {
  EXPECT_EQ(tuned_garbage_in("--max-old-space-size=4096\0--max-semi-space-size=-5\0--max-semi-space-size="s,
                             node_runtime),
            0);
  EXPECT_EQ(tuned_garbage_in("--max-semi-space-size=128", ruby_runtime), 0);
  EXPECT_EQ(tuned_garbage_in("--max-semi-space-size=99999999999999999999999", node_runtime), 1024 * gib);
}

}  // namespace
}  // namespace heapsoak::runtimes
