// Made-up records on which rules meet, or which lie near a rule's edge.
#include <gmock/gmock.h>

#include "analysis/restarts/standing_findings.hpp"
#include "support/made_cell.hpp"

namespace heapsoak::test {
namespace {

using namespace std::chrono_literals;

TEST(Bound, IsStatedByAPassAloneAndWidensWithNoiseAndWithWhatIsUnseen) {
  const auto bound_of = [](const MadeProcess& process) {
    return MadeCell({process}).judge().growth_bound_bytes_per_hour();
  };
  ASSERT_GT(bound_of({}), 0);
  EXPECT_GT(bound_of({.outside = flat(2) + noise(6)}), bound_of({}));
  EXPECT_GT(bound_of({.is_counted = false}), bound_of({}));
  EXPECT_EQ(bound_of({.live = line(20, 40)}), std::nullopt);
}

TEST(Touching, OfBlocksThatComeAndGoFailsNothingIfTheirPeakWouldFit) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    const Curve live = [=](double time) { return time < 0.02 ? 90 : 5 + noise(60, seed)(time); };
    const Curve slack = [=](double time) { return line(15, 30)(time) - live(time); };
    EXPECT_NE(MadeCell({{.live = live, .slack = slack}}).judge().verdict, Verdict::fail) << seed;
  }
}

std::vector<MadeProcess> in_each_part(const Curve& curve) {
  return {{.live = flat(20) + curve},
          {.outside = flat(2) + curve},
          {.stacks = curve},
          {.shared = curve},
          {.descriptors = [=](double time) { return 10 + 6 * curve(time); }}};
}

TEST(Batches, FailNothingInAnyPartHoweverManyHaveEnded) {
  for (double count = 1.2; count < 17; count += 0.37) {
    for (int part = 0; const MadeProcess& process : in_each_part(teeth(100, count))) {
      const CellResult result = MadeCell({process}).judge();
      EXPECT_NE(result.verdict, Verdict::fail) << count << " in part " << part;
      ++part;
    }
  }
}

TEST(Batches, ThatEachLeaveSomePassInNoPartAndLendALeakNoPace) {
  for (const double count : {1.9, 2.7, 3.6, 4.5}) {
    for (int part = 0; const MadeProcess& process : in_each_part(teeth(100, count) + line(0, 40))) {
      const MadeCell cell({process});
      const CellResult result = cell.judge();
      EXPECT_NE(result.verdict, Verdict::pass) << count << " in part " << part;
      for (const Finding& each : result.findings)
        EXPECT_LT(each.growth_bytes_per_hour.value_or(0), 2.0 * 60 * 40 * mib)
            << count << " in part " << part;
      ++part;
    }
  }
}

TEST(LateClimbOfHeldBytes, IsADoubtWhileItIsNoMoreThanOneBatch) {
  const auto climbing_by = [](double height) {
    const Curve live = flat(1) + teeth(36, 16.3);
    const Curve slack = [=](double time) {
      return 40 - live(time) + height * std::max(time - 0.7, 0.0) / 0.3;
    };
    return MadeCell({{.live = live, .slack = slack}}).judge();
  };
  EXPECT_EQ(climbing_by(25).verdict, Verdict::inconclusive);
  EXPECT_TRUE(climbing_by(80).has(FindingKind::fragmentation));
}

// Only every sixtieth sample is more than a glance.
MadeCell glanced_at(const MadeProcess& process) {
  MadeCell cell({process});
  make_watched(cell);
  cell.change_samples([](Sample& sample) {
    sample.mappings = 100;
    if (sample.age % 12'000 == 0) return;
    sample = {.age = sample.age,
              .time_ns = sample.time_ns,
              .running_ns = sample.running_ns,
              .resident_bytes = sample.resident_bytes,
              .descriptors = sample.descriptors,
              .mappings = sample.mappings};
  });
  return cell;
}

TEST(Glances, FindALeakOfResourcesAndBlameNoSizeWhosePartsAreUnknown) {
  EXPECT_TRUE(glanced_at({.descriptors = line(10, 900)}).judge().has(FindingKind::resource_leak));
  const Curve cache = [](double time) { return 2000 - 1000 * std::exp(-2 * time); };
  EXPECT_EQ(glanced_at({.live = cache}).judge().verdict, Verdict::inconclusive);
}

TEST(Goroutines, AreAResource) {
  const MadeCell cell({{.runtime = "go",
                        .room = flat(20),
                        .kept = flat(3),
                        .goroutines = line(10, 900),
                        .is_counted = false}});
  EXPECT_EQ(cell.judge().findings.at(0).resource, Part::goroutines);
}

TEST(Programs, AreJudgedApart_AndAFindingNamesItsOwn) {
  const MadeCell cell({{.name = "python3 app.py", .runtime = "python", .outside = flat(900)},
                       {.name = "redis-server", .outside = line(2, 12)}});
  const CellResult result = cell.judge();
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_EQ(result.findings[0].process, "redis-server");
  EXPECT_EQ(result.findings[0].part, Part::anonymous);
  EXPECT_THAT(result.findings[0].advice, testing::Not(testing::HasSubstr("ython")));
}

TEST(Programs, ThatAreWatchedGetNoCommandForAnotherOne) {
  const auto steps_beside = [](double size) {
    MadeCell cell({{.name = "other", .outside = flat(size)}, {.name = "leaky", .live = line(20, 40)}});
    make_watched(cell);
    return cell.judge().findings.at(0).next_steps;
  };
  EXPECT_THAT(steps_beside(1), testing::ElementsAre(NextStep::find_holder));
  EXPECT_THAT(steps_beside(900), testing::IsEmpty());
}

TEST(Decisions, HaveWholeBytesAndNoBoundBesideAFinding) {
  const MadeCell cell({{.live = line(20, 40)}});
  const CellResult result = cell.judge();
  EXPECT_THAT(decisions_of(result), testing::Not(testing::Contains("bound pass")));
  for (const Decision& each : result.decisions) {
    const double measured = each.measurement.measured.value_or(0);
    EXPECT_TRUE(each.measurement.unit != Unit::bytes || measured == std::round(measured)) << each.rule->name;
  }
}

TEST(ALeak, IsNoGrowthTooWhereOnlyTheLastSamplesHaveTheirParts) {
  MadeCell cell({{.live = line(20, 80)}});
  cell.change_samples([](Sample& sample) {
    if (sample.age < 59'700) sample.held_bytes = {};
  });
  ASSERT_EQ(cell.judge().findings.size(), 1);
  EXPECT_TRUE(cell.judge().has(FindingKind::leak));
}

TEST(Baseline, IsNotExceededByALargerShareOfCleanPages) {
  MadeCell cell({{.files = flat(40)}});
  compare_with(cell, MadeCell({{.files = flat(10)}}));
  EXPECT_THAT(decisions_of(cell.judge()), testing::Contains("baseline pass"));
}

TEST(WorkServed, IsHeldAgainstTheOldestNightToo) {
  MadeCell cell;
  MadeCell before;
  compare_with(serve(cell, 40, 0), serve(before, 60, 0));
  std::vector<gate::Reference>& references = cell.run.gate->cells.front().references;
  EXPECT_EQ(cell.judge().verdict, Verdict::pass);
  references.push_back(references.front());
  references.back().is_anchor = true;
  references.back().profile.served.replies_per_second = 100;
  EXPECT_EQ(cell.judge().verdict, Verdict::inconclusive);
}

TEST(Filling, LastsForAServicesFirstHourUnlessItsLimitIsNear) {
  const auto is_filling_at = [](Duration earlier_age, std::int64_t limit) {
    MadeCell cell({{.live = line(20, 21)}});
    make_watched(cell);
    change_plan(cell.run, [](Plan& plan) { plan.serving = true; });
    cell.program().earlier_age_ms = earlier_age / 1ms;
    cell.program().memory_limit_bytes = limit;
    return is_filling(cell.judge());
  };
  EXPECT_TRUE(is_filling_at(50min, 4 * gib));
  EXPECT_FALSE(is_filling_at(61min, 4 * gib));
  EXPECT_FALSE(is_filling_at(0min, 100 * mib));
}

}  // namespace
}  // namespace heapsoak::test
