#include "experiments/explain/leak_order.hpp"

#include <gtest/gtest.h>

namespace heapsoak::explain {
namespace {

Decision doubt_about(Part part) { return {.outcome = Outcome::inconclusive, .measurement = {.part = part}}; }

std::string first_of(std::int64_t native_bytes, std::int64_t lost_bytes,
                     const std::vector<Decision>& of_soak) {
  const std::vector<Leak> native{{.frames = {"read (socket.so+0x1)"},
                                  .growth_bytes = native_bytes,
                                  .lost_bytes = lost_bytes,
                                  .source = "census"}};
  return order_leaks({{.frames = {"app.rb:13"}, .growth_bytes = 300'000, .source = "objspace"}}, native,
                     of_soak)
      .front()
      .source;
}

TEST(LeakOrder, AScriptsLineIsFirstIfItExplainsHalfAsMuch) {
  EXPECT_EQ(first_of(500'000, 0, {}), "objspace");
  EXPECT_EQ(first_of(1'000'000, 0, {}), "census");
}

TEST(LeakOrder, GarbageInACensusDoesNotOutrankTheHeapThatTheSoakSuspects) {
  EXPECT_EQ(first_of(1'000'000, 0, {doubt_about(Part::runtime_heap)}), "objspace");
  EXPECT_EQ(first_of(1'000'000, 0, {doubt_about(Part::runtime_heap), doubt_about(Part::live)}), "census");
  EXPECT_EQ(first_of(1'000'000, 1'000'000, {doubt_about(Part::runtime_heap)}), "census");
}

}  // namespace
}  // namespace heapsoak::explain
