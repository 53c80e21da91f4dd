// Growth at known sites, from stacks that are sampled as the probe does.
#include <gmock/gmock.h>

#include <random>

#include "support/made_cell.hpp"

namespace heapsoak::test {
namespace {

// Its two sites gain so many MiB, and one sample stands for `weight` bytes.
CellResult judge_leaks(MadeCell& cell, double known, double other, std::int64_t weight, std::uint64_t seed) {
  cell = MadeCell({{.live = line(20, 20 + known + other)}});
  cell.change_workload([](WorkloadPlan& workload) { workload.known_sites = {"accepted"}; });
  constexpr int looks = 120;
  std::mt19937_64 random(seed);
  const auto add_samples = [&](SampledAmount& sum, double mebibytes) {
    const std::int64_t samples = mebibytes > 0
                                     ? std::poisson_distribution<std::int64_t>(
                                           mebibytes * mib / looks / static_cast<double>(weight))(random)
                                     : 0;
    sum.amount += samples * weight;
    sum.variance += static_cast<double>(samples * weight * weight);
  };
  KnownCourse course{
      .levels = {{.other = {20 * mib}}}, .sample_weight = weight, .frames = {"accepted (a.c:1)"}};
  for (int look = 1; look <= looks; ++look) {
    KnownLevel level = course.levels.back();
    level.age = 60'000 * look / looks;
    add_samples(level.known, known);
    add_samples(level.other, other);
    course.levels.push_back(level);
  }
  cell.state().known = {{course}, {"accepted"}};
  return cell.judge();
}

std::map<Verdict, int> verdicts_on(double known, double other, std::int64_t weight) {
  std::map<Verdict, int> tally;
  MadeCell cell;
  for (std::uint64_t seed = 1; seed <= 20; ++seed)
    ++tally[judge_leaks(cell, known, other, weight, seed).verdict];
  return tally;
}

TEST(KnownSites, PassHoweverTheirSamplesFall) {
  EXPECT_EQ(verdicts_on(100, 0, 256 * kib)[Verdict::pass], 20);
  EXPECT_EQ(verdicts_on(2, 0, 8 * kib)[Verdict::pass], 20);
}

TEST(KnownSites, HideNoLeakOfAFiftiethOfTheirOwn) {
  std::map<Verdict, int> verdicts = verdicts_on(100, 2, 32 * kib);
  EXPECT_EQ(verdicts[Verdict::pass], 0);
  EXPECT_GE(verdicts[Verdict::fail], 16) << "the rest ask for more time";
  MadeCell cell;
  const CellResult result = judge_leaks(cell, 100, 2, 32 * kib, 1);
  EXPECT_NEAR(result.findings.at(0).growth_bytes_per_hour.value() / mib, 120, 45);
}

TEST(KnownSites, NeitherFailNorPassWhatTooFewSamplesShow) {
  EXPECT_EQ(verdicts_on(2, 0, mib)[Verdict::inconclusive], 20);
  EXPECT_EQ(verdicts_on(0, 2, mib)[Verdict::pass], 0);
}

TEST(KnownSites, NeverFailBesideAHeapWhoseStacksComeAndGo) {
  constexpr std::int64_t weight = 512 * kib;
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    MadeCell cell;
    judge_leaks(cell, 10, 0, weight, seed);
    std::mt19937_64 random(seed);
    for (KnownLevel& level : cell.state().known.courses.at(0).levels) {
      const std::int64_t samples = std::poisson_distribution<std::int64_t>(20.0 * mib / weight)(random);
      level.other = {samples * weight, static_cast<double>(samples * weight * weight)};
    }
    EXPECT_NE(cell.judge().verdict, Verdict::fail) << seed;
  }
}

TEST(KnownSites, WidenTheBoundByTheirError) {
  MadeCell cell;
  EXPECT_GT(judge_leaks(cell, 100, 0, mib, 1).growth_bound_bytes_per_hour(), 3.0 * mib * 60);
}

}  // namespace
}  // namespace heapsoak::test
