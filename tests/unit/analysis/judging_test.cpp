#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "analysis/judge.hpp"
#include "analysis/restarts/standing_findings.hpp"
#include "analysis/time/warm_up.hpp"
#include "support/made_run.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;
using Kinds = std::vector<std::string_view>;
// Of the time from 0 to 1.
using Curve = std::function<double(double)>;

Curve line(double from, double to) {
  return [=](double time) { return from + (to - from) * time; };
}

// A cell's life. Sizes are in MiB.
struct Life {
  Curve live = line(20, 20);
  Curve held = line(30, 30);
  Curve outside = line(1, 1);
  Curve over_young = line(1, 1);
  Duration window = 24h;  // of a life of 100 hours, if it is shorter
};

Kinds findings_of(const Life& life) {
  RunRecord run{.plan = Plan{.serving = life.window < 24h,
                             .memory_limit = 100 * gib,
                             .window = life.window,
                             .allocators = {{.name = "a"}},
                             .workloads = {{.name = "w", .schedule = Schedule::free}}}};
  ProcessRecord& process = run.processes.emplace_back(ProcessRecord{.workload = "w", .allocator = "a"});
  constexpr std::int64_t samples = 3000;
  std::int64_t peak = 0;
  for (std::int64_t i = 1; i <= samples; ++i) {
    const double time = static_cast<double>(i) / samples;
    const auto bytes = [&](const Curve& curve) { return static_cast<std::int64_t>(curve(time) * mib); };
    peak = std::max(peak, bytes(life.live));
    const Sample sample{.age = 100 * i,
                        .time_ns = Duration(100h).count() / samples * i,
                        .resident_bytes = bytes(life.held) + bytes(life.outside),
                        .harness_bytes = 0,
                        .held_bytes = bytes(life.held),
                        .live_bytes = bytes(life.live),
                        .peak_live_bytes = peak};
    process.samples.add(sample, run.detailed_span());
    process.state.counts = Counts{sample};
    if (i % 75 == 0)
      process.comparisons.add({sample.age, sample.time_ns, i, life.over_young(time), 1}, run.detailed_span());
  }
  process.state.slowdown_test = std::vector<double>(30, life.over_young(1));
  Kinds kinds;
  for (const Finding& finding : judge_trends(cells_of(run).front()).findings)
    kinds.push_back(name_of(finding.kind));
  return kinds;
}

TEST(Causes, OneFaultGetsOneName) {
  EXPECT_EQ(findings_of({}), Kinds{});
  EXPECT_EQ(findings_of({.live = line(20, 120), .held = line(30, 170)}), Kinds{"leak"});
  EXPECT_EQ(findings_of({.held = line(30, 400)}), Kinds{"fragmentation"});
  EXPECT_EQ(findings_of({.outside = line(1, 50)}), Kinds{"off_heap_growth"});
  EXPECT_EQ(findings_of({.live = line(500, 500), .held = line(10, 300)}), Kinds{});
  EXPECT_EQ(findings_of({.live = line(2e5, 2e5), .held = line(10, 300)}), Kinds{"growth"});
  EXPECT_EQ(findings_of({.held = line(400, 400)}), Kinds{"bloat"});
  EXPECT_EQ(findings_of({.live = [](double t) { return t < 0.1 ? 300 : 2; }, .held = line(400, 400)}),
            Kinds{"retention"});
}

TEST(Causes, TwoFaultsGetTwo) {
  EXPECT_EQ(findings_of({.live = line(20, 30), .held = line(30, 200)}), (Kinds{"leak", "fragmentation"}));
  EXPECT_EQ(findings_of({.outside = line(1, 50), .over_young = line(1, 2)}),
            (Kinds{"off_heap_growth", "slowdown"}));
}

TEST(Causes, ADaemonJudgesItsWindowAndItsWholeLife) {
  const Curve only_lately = [](double t) { return 30 + 2000 * std::max(t - 0.97, 0.0); };
  EXPECT_EQ(findings_of({.held = only_lately}), Kinds{});
  EXPECT_EQ(findings_of({.held = only_lately, .window = 3h}), Kinds{"fragmentation"});
  EXPECT_EQ(findings_of({.held = line(30, 60), .window = 3h}), Kinds{"fragmentation"});
}

TEST(Slowdown, IsLastingGrowthOverAYoungProcess) {
  EXPECT_EQ(findings_of({.over_young = line(1, 1.15)}), Kinds{});
  EXPECT_EQ(findings_of({.over_young = line(0.4, 1.7)}), Kinds{});
  EXPECT_EQ(findings_of({.over_young = [](double t) { return std::min(1 + 4 * t, 1.7); }}), Kinds{});
  EXPECT_EQ(findings_of({.over_young = [](double t) { return t < 0.5 ? 1 : 2; }}), Kinds{"slowdown"});
  EXPECT_EQ(findings_of({.over_young = [](double t) { return t > 0.96 ? 2.4 : 1 + 1.8 * t; }}),
            Kinds{"slowdown"});
}

TEST(SampleHistory, IsBoundedAndKeepsTheWholeLifeAndTheWindow) {
  SampleHistory<Sample> history;
  for (std::int64_t minute = 0; minute <= 100'000; ++minute)
    history.add({.age = minute, .time_ns = Duration(1min).count() * minute}, 24h);
  EXPECT_LE(history.all().size(), SampleHistory<Sample>::capacity);
  EXPECT_EQ(history.all().front().age, 0);
  EXPECT_EQ(history.all().back().age, 100'000);
  EXPECT_GE(history.within(24h).size(), 300);
  for (std::size_t i = 1; i < history.all().size(); ++i)
    EXPECT_LT(history.all()[i].age - history.all()[i - 1].age, 1000);
}

TEST(SampleHistory, KeepsTheFewSamplesThatHaveTheirParts) {
  SampleHistory<Sample> history;
  for (std::int64_t second = 0; second < 20'000; ++second) {
    Sample sample{.age = second, .time_ns = Duration(1s).count() * second};
    if (second % 200 == 0) sample.harness_bytes = 0;
    history.add(sample, 24h);
  }
  EXPECT_LE(history.all().size(), SampleHistory<Sample>::capacity);
  EXPECT_EQ(std::ranges::count(history.all(), Figure(0), &Sample::harness_bytes), 100);
}

TEST(StandingFindings, NeitherComeNorGoOnOneLook) {
  const RunRecord run = test::planned_run(1, 1);
  StandingFindings standing;
  const auto stands_after = [&](int second, bool seen) {
    TrendJudgement fresh;
    if (seen) fresh.findings.push_back({.kind = FindingKind::slowdown});
    return standing.settle(cells_of(run).front(), fresh, std::chrono::seconds(second))
        .has(FindingKind::slowdown);
  };
  for (int second = 0; second < 100; ++second) EXPECT_FALSE(stands_after(second, second % 2 == 0));
  for (int second = 100; second <= 150; ++second) EXPECT_EQ(stands_after(second, true), second == 150);
  for (int second = 151; second < 200; ++second) EXPECT_TRUE(stands_after(second, second % 9 == 1));
  for (int second = 200; second <= 300; ++second) EXPECT_EQ(stands_after(second, false), second < 300);
}

TEST(StandingFindings, OfMemoryGoAsSoonAsItIsLevel) {
  const RunRecord run = test::planned_run(1, 1);
  StandingFindings standing;
  TrendJudgement leaking;
  leaking.findings.push_back({.kind = FindingKind::leak});
  EXPECT_FALSE(standing.settle(cells_of(run).front(), leaking, 100s).has(FindingKind::leak));
  EXPECT_TRUE(standing.settle(cells_of(run).front(), leaking, 150s).has(FindingKind::leak));
  EXPECT_FALSE(standing.settle(cells_of(run).front(), {}, 151s).has(FindingKind::leak));
}

// The warm-up of 1,024 calls, of which each takes `ticks(call)` and `faults(call)`.
std::int64_t warm_up_of(const std::function<int(int)>& ticks, const std::function<int(int)>& faults) {
  std::vector<LatencyCheckpoint> checkpoints;
  std::array<std::uint64_t, latency_bucket_count> counts{};
  LatencyCheckpoint now;
  for (int call = 1; call <= 1024; ++call) {
    ++counts[latency_bucket(ticks(call))];
    now = {call, now.faults + faults(call),
           Histogram::from_dense(counts, now.latency.total_ticks + ticks(call))};
    if ((call & (call - 1)) == 0) checkpoints.push_back(now);
  }
  const LatencyCheckpoint* end = find_warm_up_end(checkpoints, now);
  return end != nullptr ? end->calls : 0;
}

TEST(WarmUp, EndsWhenCallsAreNeitherColdNorGrowing) {
  const auto even = [](int) { return 50; };
  EXPECT_EQ(warm_up_of(even, even), 0);
  EXPECT_EQ(warm_up_of([](int call) { return call <= 20 ? 5000 : 50; }, even), 32);
  EXPECT_EQ(warm_up_of(even, [](int call) { return call <= 100 ? 10 : 0; }), 128);
  EXPECT_EQ(warm_up_of([](int call) { return call == 100 ? 50'000 : 50; }, even), 0);
}

}  // namespace
}  // namespace heapsoak
