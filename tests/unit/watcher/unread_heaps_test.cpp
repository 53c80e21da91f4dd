#include "watcher/unread_heaps.hpp"

#include <gmock/gmock.h>

#include "base/units.hpp"

namespace heapsoak {
namespace {

TEST(UnreadHeaps, OfASmallShellOrOfNoHeapStandInNobodysWay) {
  UnreadHeaps heaps;
  heaps.add_process(std::nullopt, 100 * mib);
  heaps.add_process(UnreadHeap{UnreadCause::other_allocator, "other"}, 10 * mib);
  for (int count = 0; count < 2000; ++count) heaps.add_process(UnreadHeap{UnreadCause::no_heap}, 100 * kib);
  EXPECT_EQ(heaps.main_obstacle(), std::nullopt);
  EXPECT_EQ(heaps.describe(), "");
  heaps.add_process(UnreadHeap{UnreadCause::swapped_out}, kib);
  EXPECT_EQ(heaps.main_obstacle().value().cause, UnreadCause::swapped_out);
}

TEST(UnreadHeaps, ArePutDownToTheCauseWithMostMemory) {
  UnreadHeaps heaps;
  heaps.add_process(std::nullopt, 50 * mib);
  heaps.add_process(UnreadHeap{UnreadCause::other_allocator, "jemalloc"}, 30 * mib);
  for (int count = 0; count < 2; ++count)
    heaps.add_process(UnreadHeap{UnreadCause::unknown_layout}, 20 * mib);
  EXPECT_EQ(heaps.main_obstacle().value().cause, UnreadCause::unknown_layout);
  EXPECT_THAT(heaps.describe(), testing::ContainsRegex("2 of its 4 processes.* unknown to heapsoak"));
}

}  // namespace
}  // namespace heapsoak
