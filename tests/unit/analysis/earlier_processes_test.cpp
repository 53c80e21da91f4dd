#include "analysis/restarts/earlier_processes.hpp"

#include <gmock/gmock.h>

#include "support/made_cell.hpp"

namespace heapsoak::test {
namespace {

// A level life of `times` the usual length, after one with this course.
CellResult level_after(const MadeProcess& earlier, MadeCell& level, std::int64_t times) {
  MadeCell before({earlier});
  make_watched(before);
  make_watched(level);
  level.state().past = earlier_processes_after(before.judge(), before.state().fingerprint);
  level.state().latest.running_ns *= times;
  return level.judge();
}

TEST(EarlierProcesses, OneThatMayHaveGrownKeepsTheCellInDoubtUnlessItWasBrief) {
  for (const Curve& outside : {flat(2) + noise(400) + teeth(300, 2.5), line(400, 407)}) {
    MadeCell cell;
    EXPECT_THAT(level_after({.outside = outside}, cell, 2).inconclusive_because(),
                testing::ElementsAre(testing::StartsWith("Before a restart: ")));
    MadeCell longer;
    EXPECT_EQ(level_after({.outside = outside}, longer, 4).verdict, Verdict::pass);
  }
}

TEST(EarlierProcesses, ALongerOneThatWasLevelDoesNotVouchForAWatchedOneThatMayBeGrowing) {
  MadeCell cell({{.outside = line(400, 407)}});
  make_watched(cell);
  const auto verdict_after = [&](Duration level) {
    cell.state().past = {.totals = {.running_ns = level.count()}, .longest_judged = level};
    return cell.judge().verdict;
  };
  EXPECT_EQ(verdict_after(std::chrono::minutes(2)), Verdict::inconclusive);
  EXPECT_EQ(verdict_after(std::chrono::hours(1)), Verdict::pass);
}

TEST(EarlierProcesses, ALongerOneGivesThePassItsBound) {
  MadeCell longer;
  const CellResult earlier = longer.judge();
  MadeCell brief;
  brief.process().samples = {};
  brief.process().add(brief.state().latest, brief.run.detailed_span());
  brief.state().past = earlier_processes_after(earlier, longer.state().fingerprint);
  brief.state().past.longest_judged *= 2;
  ASSERT_TRUE(earlier.growth_bound_bytes_per_hour());
  EXPECT_EQ(brief.judge().growth_bound_bytes_per_hour(), earlier.growth_bound_bytes_per_hour());
}

TEST(EarlierProcesses, OneThatWasLevelOrTooShortToJudgeLeavesNoDoubt) {
  MadeCell cell;
  EXPECT_EQ(level_after({}, cell, 1).verdict, Verdict::pass);
  MadeCell brief;
  brief.process().samples = {};
  brief.process().add(brief.state().latest, brief.run.detailed_span());
  ASSERT_EQ(brief.judge().verdict, Verdict::inconclusive);
  cell.state().past = earlier_processes_after(brief.judge(), brief.state().fingerprint);
  EXPECT_EQ(cell.judge().verdict, Verdict::pass);
}

}  // namespace
}  // namespace heapsoak::test
