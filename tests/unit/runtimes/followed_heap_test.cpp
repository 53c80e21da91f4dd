#include "runtimes/shared/followed_heap.hpp"

#include <gtest/gtest.h>

#include "base/units.hpp"
#include "runtimes/list.hpp"

namespace heapsoak::runtimes {
namespace {

struct ToldHeap : HeapGauge {
  explicit ToldHeap(const std::int64_t& told) : used(told) {}
  HeapReading read(const RuntimeProcess&) override {
    return {.used_bytes = used, .may_be_stale = true, .most_room_bytes = 10 * mib};
  }
  void ask_to_collect(const RuntimeProcess&) override {}

  const std::int64_t& used;
};

TEST(FollowedHeap, CountsPagesAsUsedUntilItsRuntimeTellsAgain) {
  std::int64_t told = mib;
  FollowedHeap heap(*find_runtime("ruby"), std::make_unique<ToldHeap>(told));
  const auto look = [&](int second, std::int64_t room) {
    Sample figures{.runtime_room_bytes = room};
    heap.look({}, std::chrono::seconds(second), 0, figures);
    return figures;
  };
  EXPECT_EQ(look(1, 8 * mib).runtime_used_bytes, mib);
  const Sample stale = look(2, 28 * mib);
  EXPECT_EQ(stale.runtime_used_bytes, 21 * mib);
  EXPECT_EQ(stale.runtime_room_bytes, 28 * mib);
  told = 2 * mib;
  EXPECT_EQ(look(3, 28 * mib).runtime_used_bytes, 2 * mib);
}

}  // namespace
}  // namespace heapsoak::runtimes
