#include "probe/shared_statistics.hpp"

#include <gtest/gtest.h>
#include <thread>

namespace heapsoak::probe {
namespace {

TEST(SharedStatistics, AreTakenByOneThreadAtATimeAndShownOnlyWhenWhole) {
  SharedStatistics statistics;
  statistics.refresh([&](Sample& figures) {
    figures.allocator_allocated_bytes = 1;
    std::thread([&] {
      statistics.refresh([](Sample&) { ADD_FAILURE() << "A second thread took them too."; });
    }).join();
    EXPECT_FALSE(statistics.latest().allocator_allocated_bytes);
  });
  EXPECT_EQ(statistics.latest().allocator_allocated_bytes, 1);
}

}  // namespace
}  // namespace heapsoak::probe
