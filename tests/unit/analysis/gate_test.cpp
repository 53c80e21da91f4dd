#include <gmock/gmock.h>

#include <functional>

#include "analysis/gate/count_sites.hpp"
#include "analysis/gate/memory_change.hpp"
#include "analysis/gate/regressions.hpp"
#include "analysis/judge.hpp"
#include "analysis/shards.hpp"
#include "support/made_run.hpp"

namespace heapsoak {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// One cell's night. Sizes are in MiB, and of the call number.
struct MadeNight {
  std::int64_t calls = 10'000;
  double allocations_per_call = 10;
  std::int64_t bytes_per_call = 1000;
  std::function<double(double)> live = [](double) { return 50; };
  double slack = 5;
  Settings terms{{"seed", "1"}};
};

RunRecord record_of(const MadeNight& night) {
  RunRecord run = test::planned_run(1, 1);
  run.state = RunState::completed;
  test::change_plan(run,
                    [&](Plan& plan) { plan.checks = {.budget = false, .trend = false, .regression = true}; });
  run.facts.workloads["w0"].terms = night.terms;
  for (ProcessRecord& process : run.processes) {
    for (std::int64_t calls = 100; calls <= night.calls; calls += 100) {
      const auto live = static_cast<std::int64_t>(night.live(static_cast<double>(calls)) * mib);
      const std::int64_t held = live + static_cast<std::int64_t>(night.slack * mib);
      process.state.latest = {
          .age = calls,
          .time_ns = calls,
          .resident_bytes = held,
          .harness_bytes = 0,
          .held_bytes = held,
          .allocations = std::llround(night.allocations_per_call * static_cast<double>(calls)),
          .frees = std::llround(night.allocations_per_call * static_cast<double>(calls)),
          .allocated_bytes = night.bytes_per_call * calls,
          .skipped_allocations = 0,
          .skipped_allocated_bytes = 0,
          .max_allocations_per_call = 0,
          .live_bytes = live,
          .peak_live_bytes = live};
      process.add(process.state.latest, run.detailed_span());
      process.state.marks.push_back(gate::CountMark::of(process.state.latest));
    }
    process.state.counts = Counts{process.state.latest};
    process.state.end = ProcessEnd{};
  }
  return run;
}

gate::Reference reference_to(const MadeNight& night) {
  const RunRecord run = record_of(night);
  const CellRecord cell = cells_of(run).front();
  return {.run = "old", .profile = gate::profile_of(cell, {})};
}

// The measures of its regressions, with a mark on those that fail nothing.
std::vector<std::string> regressions_of(const MadeNight& night, std::vector<gate::Reference> references,
                                        double count_spread = 0) {
  RunRecord run = record_of(night);
  run.gate = {.has_baseline = true,
              .cells = {{"w0", "a0", std::move(references)}},
              .recounts = {{"w0", {.spread = count_spread}}}};
  const RunResult result = judge_run(run);
  std::vector<std::string> measures;
  std::ranges::transform(result.cells.at(0).findings, std::back_inserter(measures),
                         [](const Finding& each) { return each.measure + (each.allowed ? " allowed" : ""); });
  return measures;
}

auto steady_at(double size) {
  return [=](double) { return size; };
}

TEST(Regressions, OneMoreAllocationFailsHoweverManyThereAre) {
  for (const double before : {0.0, 10.0, 100'000.0}) {
    const gate::Reference old = reference_to({.allocations_per_call = before});
    EXPECT_THAT(regressions_of({.allocations_per_call = before + 1}, {old}),
                ElementsAre("allocations_per_call"));
    EXPECT_THAT(regressions_of({.allocations_per_call = before + 0.005}, {old}), IsEmpty());
  }
}

TEST(Regressions, CountsThatDifferBetweenProcessesGetRoom) {
  const gate::Reference old = reference_to({});
  EXPECT_THAT(regressions_of({.allocations_per_call = 11}, {old}, 0.3), IsEmpty());
  EXPECT_THAT(regressions_of({.allocations_per_call = 12}, {old}, 0.3), ElementsAre("allocations_per_call"));
}

TEST(Regressions, LargerRequestsFailWithoutMoreOfThem) {
  EXPECT_THAT(regressions_of({.bytes_per_call = 1090}, {reference_to({})}), IsEmpty());
  EXPECT_THAT(regressions_of({.bytes_per_call = 1110}, {reference_to({})}), ElementsAre("bytes_per_call"));
}

TEST(Regressions, AFasterHostThatFillsACacheFurtherIsNoWorse) {
  const auto filling = [](double calls) { return 10 + calls / 100; };
  const MadeNight longer{.calls = 30'000, .live = filling};
  const gate::Reference old = reference_to({.live = filling});
  EXPECT_THAT(regressions_of(longer, {old}), IsEmpty());
  const auto change = gate::memory_change(old.profile, reference_to(longer).profile);
  ASSERT_TRUE(change);
  EXPECT_EQ(change->age, 10'000);
  EXPECT_NEAR(change->excess, 0, 1024);
}

TEST(Regressions, MemoryIsHeldAgainstItsOwnSpread) {
  gate::Reference old = reference_to({});
  EXPECT_THAT(regressions_of({.live = steady_at(54)}, {old}), IsEmpty());
  EXPECT_THAT(regressions_of({.live = steady_at(58)}, {old}), ElementsAre("resident"));
  old.nightly_wander = 3 * mib;
  EXPECT_THAT(regressions_of({.live = steady_at(58)}, {old}), IsEmpty());
}

TEST(Regressions, WhatOnlyTheAllocatorHoldsMustBeLargerOrShowAgain) {
  gate::Reference old = reference_to({});
  EXPECT_THAT(regressions_of({.slack = 13}, {old}), IsEmpty());
  EXPECT_THAT(regressions_of({.slack = 20}, {old}), ElementsAre("resident"));
  old.rerun = {.resident_excess = 7 * mib};
  EXPECT_THAT(regressions_of({.slack = 13}, {old}), ElementsAre("resident"));
}

TEST(Regressions, AnotherHostExcusesMemoryUntilARerunShowsItButNeverCounts) {
  gate::Reference old = reference_to({});
  old.host.cores += 8;
  const MadeNight worse{.allocations_per_call = 11, .live = steady_at(70)};
  EXPECT_THAT(regressions_of(worse, {old}), ElementsAre("allocations_per_call", "resident allowed"));
  old.rerun = {.resident_excess = 20 * mib};
  EXPECT_THAT(regressions_of(worse, {old}), ElementsAre("allocations_per_call", "resident"));
}

TEST(Regressions, TimeFailsOnlyOnceItIsConfirmed) {
  gate::Reference old = reference_to({});
  old.rerun = {.ratio = 1.09, .is_confirmed = true, .old_seconds = 1};
  EXPECT_THAT(regressions_of({}, {old}), IsEmpty());
  old.rerun = {.ratio = 1.3, .old_seconds = 1};
  EXPECT_THAT(regressions_of({}, {old}), ElementsAre("p50 allowed"));
  old.rerun->is_confirmed = true;
  EXPECT_THAT(regressions_of({}, {old}), ElementsAre("p50"));
}

TEST(Regressions, SmallStepsAddUpAgainstTheAnchor) {
  const gate::Reference latest = reference_to({.live = steady_at(56)});
  gate::Reference anchor = reference_to({});
  anchor.is_anchor = true;
  EXPECT_THAT(regressions_of({.live = steady_at(59)}, {latest}), IsEmpty());
  EXPECT_THAT(regressions_of({.live = steady_at(59)}, {latest, anchor}), ElementsAre("resident"));
}

TEST(Regressions, ChangedTermsLeaveOutOnlyWhatTheyAffect) {
  const auto with = [](const Settings& terms) {
    return regressions_of({.allocations_per_call = 11, .live = steady_at(70), .terms = terms},
                          {reference_to({})});
  };
  EXPECT_THAT(with({{"seed", "1"}}), ElementsAre("allocations_per_call", "resident"));
  EXPECT_THAT(with({{"seed", "1"}, {"rate", "10"}}), ElementsAre("allocations_per_call", "live_bytes"));
  EXPECT_THAT(with({{"seed", "2"}}), IsEmpty());
}

TEST(CountSites, AreMatchedThoughTheirLinesHaveMoved) {
  const auto site = [](double count, int line) {
    return CountSite{count, 8 * count, {}, {fmt::format("parse (p.c:{})", line), "main (m.c:1)"}};
  };
  const std::vector<CountSite> ranked =
      gate::rank_count_sites({site(30, 12), site(1, 10), site(5, 22)}, {{site(30, 10), site(5, 20)}});
  std::vector<std::pair<std::string, std::optional<double>>> changes;
  std::ranges::transform(ranked, std::back_inserter(changes), [](const CountSite& each) {
    return std::pair(each.frames[0], each.change_per_call);
  });
  EXPECT_THAT(changes, ElementsAre(testing::Pair("parse (p.c:10)", 1), testing::Pair("parse (p.c:12)", 0),
                                   testing::Pair("parse (p.c:22)", 0)));
  EXPECT_EQ(gate::rank_count_sites({site(30, 12)}, std::nullopt).at(0).change_per_call, std::nullopt);
}

// Of two shards of eight hours that share a module. The first begins on the first of January at 22:00.
std::vector<std::string> warnings_of_merge(const std::string& second_start, std::uint64_t second_digest) {
  std::list<StoredShard> shards;
  for (const std::uint64_t index : {0, 1}) {
    RunRecord run = record_of({});
    test::change_plan(run, [&](Plan& plan) { plan.shard = {index, 2, {"w0", "w1"}}; });
    run.facts.workloads["w0"].kept.files = {{"m.so", "/m.so", index == 0 ? 1 : second_digest}};
    run.started_at = index == 0 ? "2030-01-01T22:00:00Z" : second_start;
    run.elapsed = std::chrono::hours(8);
    shards.push_back({fmt::format("s{}", index), std::move(run)});
  }
  RunRecord whole;
  merge_shards(shards, whole);
  return whole.warnings;
}

TEST(Shards, OfAnotherNightAreNamedButNotThoseThatQueued) {
  EXPECT_THAT(warnings_of_merge("2030-01-02T06:30:00Z", 1), Not(Contains(HasSubstr("another night"))));
  EXPECT_THAT(warnings_of_merge("2030-01-02T22:00:00Z", 1), Contains(HasSubstr("s0 had ended 16")));
  EXPECT_THAT(warnings_of_merge("2029-12-31T22:00:00Z", 1), Contains(HasSubstr("s1 had ended 16")));
}

TEST(Shards, OfAnotherBuildAreNamed) {
  EXPECT_THAT(warnings_of_merge("2030-01-01T22:00:00Z", 1), Not(Contains(HasSubstr("different builds"))));
  EXPECT_THAT(warnings_of_merge("2030-01-01T22:00:00Z", 2),
              Contains("s0 and s1 ran different builds of /m.so."));
}

}  // namespace
}  // namespace heapsoak
