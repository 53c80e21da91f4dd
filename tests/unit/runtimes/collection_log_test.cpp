#include "runtimes/node/collection_log.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/units.hpp"

namespace heapsoak::runtimes::node {
namespace {

using namespace std::chrono_literals;

// In MiB a second, after a collection of that kind every ten seconds.
double growth_after(const std::string& kind, const std::vector<double>& left, Duration later = {}) {
  CollectionLog log;
  Duration now{};
  for (const double mebibytes : left) {
    now += 10s;
    const std::string line = fmt::format(
        "[7:0x1000] {:8} ms: {} 90.0 (95.5) -> {:.1f} (95.5) MB, 1.2 / 0.0 ms\n", now / 1ms, kind, mebibytes);
    // Each is seen twice, beside the rest of an older one and the start of another isolate's.
    for (int look = 0; look < 2; ++look)
      log.take_lines(0x1000, "(3.0) MB, 1 ms\n" + line + "[7:0x2000] 1 ms: Mark-Co", now);
  }
  return log.proven_growth(now + later) / mib;
}

TEST(CollectionLog, ProvesGrowthByFullCollectionsAlone) {
  EXPECT_DOUBLE_EQ(growth_after("Mark-Compact (reduce)", {10, 30, 50}), 2);
  EXPECT_DOUBLE_EQ(growth_after("Mark-sweep", {10, 30, 50}, 20s), 1);
  EXPECT_EQ(growth_after("Scavenge", {10, 30, 50, 70}), 0);
  EXPECT_EQ(growth_after("Mark-Compact", {10, 30}), 0);
  EXPECT_EQ(growth_after("Mark-Compact", {30, 30.2, 30.4, 30.6}), 0);
  EXPECT_EQ(growth_after("Mark-Compact", {10, 30, 50, 12}), 0);
}

}  // namespace
}  // namespace heapsoak::runtimes::node
