// The rules about a runtime's heap and its garbage, on made-up records.
#include <gmock/gmock.h>

#include "support/made_cell.hpp"

namespace heapsoak::test {
namespace {

TEST(RuntimeHeap, MeetsItsOwnLimitFirst) {
  const CellResult result =
      MadeCell({{.runtime = "jvm", .room = flat(200), .kept = line(20, 40), .heap_limit = 100 * mib}})
          .judge();
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_EQ(result.findings[0].growth->limit, 100 * mib);
  EXPECT_NEAR(result.findings[0].seconds_to_limit.value_or(0), 3 * MadeCell::seconds, 5);
}

TEST(RuntimeHeap, ThatIsLevelWithItsGarbageNeedsNoCollections) {
  EXPECT_EQ(MadeCell({{.runtime = "go", .room = flat(20), .used = flat(3)}}).judge().verdict, Verdict::pass);
}

TEST(RuntimeHeap, ThatRisesInTheNoiseOfFewReadingsIsInDoubt) {
  const auto doubts_at = [](double gain) {
    std::string doubts;
    for (std::uint64_t seed = 1; seed <= 30; ++seed) {
      MadeCell cell({{.runtime = "node", .room = flat(50), .kept = line(8, 8 + gain) + noise(1, seed)}});
      cell.change_samples([](Sample& sample) { sample.runtime_readings = sample.age / 2500; });
      for (const Doubt& each : cell.judge().doubts) doubts += each.text;
    }
    return doubts;
  };
  EXPECT_THAT(doubts_at(1.2), testing::HasSubstr("which may be noise"));
  EXPECT_THAT(doubts_at(0), testing::Not(testing::HasSubstr("which may be noise")));
}

// Seconds and KiB of a server that leaked under a starved load.
TEST(RuntimeHeap, ThatWandersUpwardIsInDoubtThoughItsSlopeIsUnsure) {
  const std::vector<Point> readings{
      {0, 8442},   {2, 8625},   {4, 8936},   {5, 9183},  {7, 9082},   {8, 9147},   {10, 9844},  {12, 9780},
      {14, 9648},  {16, 9469},  {20, 9616},  {23, 9667}, {28, 9951},  {32, 9940},  {38, 10270}, {44, 10283},
      {50, 10149}, {58, 10092}, {66, 10211}, {84, 9891}, {97, 10561}, {110, 10668}};
  MadeCell cell({{.runtime = "node", .room = flat(50), .kept = flat(0)}});
  cell.change_samples([&](Sample& sample) {
    const auto next =
        std::ranges::upper_bound(readings, 0.002 * static_cast<double>(sample.age), {}, &Point::time);
    sample.runtime_readings = next - readings.begin();
    sample.runtime_heap_bytes = std::llround((next - 1)->value * kib);
  });
  EXPECT_EQ(cell.judge().verdict, Verdict::inconclusive);
}

MadeCell unread(const MadeProcess& process, std::int64_t times_as_long = 1, std::int64_t processes = 1) {
  MadeCell cell({process});
  make_watched(cell);
  cell.program().heap_unread_because = "it is too new";
  cell.change_samples([&](Sample& sample) {
    sample.age *= times_as_long;
    sample.time_ns = sample.running_ns = 1'000'000 * sample.age;
    sample.processes = processes;
  });
  return cell;
}

Verdict verdict_of(const MadeCell& cell) { return cell.judge().verdict; }

TEST(UnseenGarbage, IsADoubtWhereverItCanLieAndMoreIsAFinding) {
  for (const char* runtime : {"node", "ruby", "python", "php", "go"}) {
    SCOPED_TRACE(runtime);
    for (const bool is_counted : {true, false}) {
      const auto rising_to = [&](double size) {
        return verdict_of(unread({.runtime = runtime, .outside = line(20, size), .is_counted = is_counted}));
      };
      EXPECT_EQ(rising_to(20), Verdict::pass);
      EXPECT_EQ(rising_to(32), Verdict::inconclusive);
      EXPECT_EQ(rising_to(900), Verdict::fail);
    }
  }
  EXPECT_EQ(verdict_of(unread({.runtime = "ruby", .live = line(20, 120)})), Verdict::inconclusive);
  EXPECT_EQ(verdict_of(unread({.runtime = "ruby", .live = line(20, 900)})), Verdict::fail);
}

TEST(UnseenGarbage, IsMoreWhereItsOwnCollectorIsTuned) {
  const auto rising_to = [](double size, const char* tuned) {
    MadeCell cell = unread({.runtime = "ruby", .live = line(20, size)});
    cell.program().tuned_garbage_bytes[tuned] = gib;
    return verdict_of(cell);
  };
  EXPECT_EQ(rising_to(900, "ruby"), Verdict::inconclusive);
  EXPECT_EQ(rising_to(3000, "ruby"), Verdict::fail);
  EXPECT_EQ(rising_to(900, "node"), Verdict::fail);
}

TEST(UnseenGarbage, ExplainsNoOtherPart) {
  EXPECT_EQ(verdict_of(unread({.runtime = "php", .live = line(20, 30)})), Verdict::fail);
  EXPECT_EQ(verdict_of(unread({.runtime = "node", .outside = line(20, 60), .stacks = line(0, 20)})),
            Verdict::fail);
  MadeCell soaked({{.runtime = "python", .live = line(20, 30)}});
  soaked.program().heap_unread_because = "it has no pools";
  EXPECT_EQ(verdict_of(soaked), Verdict::fail);
}

TEST(UnseenGarbage, ExplainsTheMappingsOfItsPagesAndNoMore) {
  const auto gaining = [](std::int64_t mappings) {
    MadeCell cell = unread({.runtime = "node", .outside = line(20, 120)});
    cell.change_samples([&](Sample& sample) { sample.mappings = 300 + mappings * sample.age / 60'000; });
    return verdict_of(cell);
  };
  EXPECT_EQ(gaining(400), Verdict::inconclusive);
  EXPECT_EQ(gaining(4000), Verdict::fail);
}

TEST(UnseenGarbage, IsMoreInABurstAndInSeveralProcesses) {
  const MadeProcess doubling{.runtime = "node", .outside = line(500, 1200)};
  EXPECT_EQ(verdict_of(unread(doubling)), Verdict::inconclusive);
  EXPECT_EQ(verdict_of(unread(doubling, 60)), Verdict::fail);
  EXPECT_EQ(verdict_of(unread(doubling, 60, 8)), Verdict::inconclusive);
}

TEST(UnseenGarbage, IsOutgrownByALeakInTheTimeThatItAsksFor) {
  for (const char* runtime : {"node", "ruby", "python", "php", "go"}) {
    for (const double gain : {5, 12}) {
      const auto after = [&](std::int64_t minutes) {
        const double size = 20 + gain * static_cast<double>(minutes);
        return unread({.runtime = runtime, .outside = line(20, size)}, minutes);
      };
      const MadeCell first = after(1);
      const double seconds = first.judge().doubts.at(0).more_seconds.value();
      EXPECT_EQ(verdict_of(after(1 + std::llround(std::ceil(seconds / 60)))), Verdict::fail)
          << runtime << gain;
    }
  }
}

TEST(RuntimeHeap, ThatIsUnreadIsJudgedByItsSizeAndSaysSo) {
  const CellResult result = unread({.runtime = "node", .outside = line(20, 800)}).judge();
  EXPECT_EQ(result.findings.at(0).part, Part::runtime_heap);
  EXPECT_THAT(result.notes,
              testing::Contains(testing::HasSubstr("resident size, with its garbage, since it is too new")));
}

}  // namespace
}  // namespace heapsoak::test
