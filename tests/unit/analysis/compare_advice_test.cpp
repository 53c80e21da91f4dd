#include <fmt/core.h>
#include <gmock/gmock.h>

#include "analysis/compare/result.hpp"
#include "support/made_heats.hpp"
#include "support/made_run.hpp"

namespace heapsoak::compare {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

struct MadeCell {
  std::string allocator;
  double milliseconds = 1;
  std::int64_t high_water = 8 * mib;
  double noise = 0.005;  // how far its processes lie on either side
  std::int64_t growth = 0;
  std::int64_t failed_calls = 0;
  std::int64_t faults_per_call = 0;
  double mean_over_median = 1;
  std::optional<WasmFigures> wasm;
};

Heats heats_for(const MadeCell& cell) {
  Heats heats;
  for (int heat = 0; heat < 8; ++heat) {
    HeatProcess process =
        test::process_with_turns({cell.milliseconds * 1e6 * (1 + (heat % 2 * 2 - 1) * cell.noise)});
    std::uint64_t& total = process.turns[0].total_ticks;
    total = static_cast<std::uint64_t>(static_cast<double>(total) * cell.mean_over_median);
    process.cold.latency = process.turns[0];
    process.warm.latest = {.minor_faults = 0, .peak_resident_bytes = cell.high_water - cell.growth};
    process.last.latest.minor_faults = cell.faults_per_call * process.last.latest.age;
    process.last.latest.peak_resident_bytes = cell.high_water;
    process.last.latest.failed_calls = cell.failed_calls;
    process.last.wasm = cell.wasm;
    heats.push_back(process);
  }
  return heats;
}

class CompareAdvice : public testing::Test {
 protected:
  // Every native workload of a test has the same allocators.
  void add(WorkloadPlan workload, std::int64_t allocations, const std::vector<MadeCell>& cells) {
    const Counts counts{{.age = 1,
                         .allocations = allocations,
                         .allocated_bytes = 0,
                         .skipped_allocations = 0,
                         .skipped_allocated_bytes = 0,
                         .max_allocations_per_call = allocations}};
    run_.processes.push_back({.workload = workload.name, .role = Role::twin});
    std::vector<AllocatorPlan> allocators;
    for (const MadeCell& cell : cells) {
      allocators.push_back({.name = cell.allocator});
      const std::int64_t id = std::ssize(run_.processes);
      run_.processes.push_back({.id = id,
                                .workload = workload.name,
                                .allocator = cell.allocator,
                                .state = {.started = true, .latest = {.age = 1}, .counts = counts}});
      timings_[id].heats = heats_for(cell);
    }
    if (cells.front().wasm) {
      workload.traits = traits_of(workload.kind = WasmPlan{.has_counting_build = true});
      workload.builds = {allocators};
    }
    test::change_plan(run_, [&](Plan& plan) {
      if (!workload.builds) plan.allocators = allocators;
      plan.workloads.push_back(workload);
    });
  }

  const Table& table() { return result_.emplace(judge_comparison(run_, timings_)).tables.front(); }

  // As "kind" or "kind: what it recommends".
  std::vector<std::string> advice() {
    std::vector<std::string> lines;
    for (const Advice& each : table().advice) {
      lines.push_back(fmt::format("{}{}", advice_names.at(static_cast<std::size_t>(each.kind)),
                                  each.recommends != nullptr ? ": " + each.recommends->name() : ""));
    }
    return lines;
  }

 private:
  RunRecord run_{.state = RunState::completed};
  Timings timings_;
  std::optional<CompareResult> result_;
};

TEST_F(CompareAdvice, NamesAFasterAllocatorItsCostAndTheShareThatItProves) {
  add({.name = "parse"}, 100, {{"slow", 30}, {"fast", 21, 11 * mib, 0.03}, {"slower", 40}});
  EXPECT_THAT(advice(), ElementsAre("faster_allocator: parse on fast", "fewer_allocations"));
  EXPECT_THAT(table().advice[0].message, AllOf(HasSubstr("30% less time"), HasSubstr("3.00 MiB more")));
  const double share = *table().variants[0].least_allocator_share;
  EXPECT_GT(share, 0.25);
  EXPECT_LT(share, 0.29) << "a lower bound, not the estimate";
}

TEST_F(CompareAdvice, TellsAVariantsGainFromTheAllocators) {
  add({.name = "parse"}, 180'000, {{"slow", 31}, {"fast", 22}});
  add({.name = "arena", .variant_of = "parse"}, 40, {{"slow", 12}, {"fast", 10}});
  EXPECT_THAT(advice(), ElementsAre("faster_allocator: parse on fast", "fewer_allocations: arena on slow",
                                    "fastest: arena on fast"));
  EXPECT_THAT(table().advice[1].message, HasSubstr("40 allocations a call in place of 180,000"));
}

TEST_F(CompareAdvice, NeverRecommendsWhatFailsGrowsOrIsSlowerInAll) {
  add({.name = "parse"}, 100,
      {{"slow", 30},
       {.allocator = "fails", .failed_calls = 1},
       {.allocator = "grows", .growth = 4 * mib},
       {.allocator = "stalls", .mean_over_median = 50},
       {"sound", 20}});
  EXPECT_THAT(advice(), ElementsAre("faster_allocator: parse on sound", "fewer_allocations"));
}

TEST_F(CompareAdvice, HoldsRowsAgainstTheFirstThatWorks) {
  add({.name = "parse"}, 100, {{.allocator = "fails", .failed_calls = 1}, {"slow", 30}, {"fast", 20}});
  EXPECT_EQ(table().rows[2].baseline->allocator(), "slow");
}

TEST_F(CompareAdvice, ClearsTheAllocatorWhenNoneDiffers) {
  add({.name = "parse"}, 100, {{"one", 30}, {"other", 30.2}});
  EXPECT_THAT(advice(), ElementsAre("not_the_allocator"));
  EXPECT_FALSE(table().variants[0].least_allocator_share);
}

TEST_F(CompareAdvice, DoesNotClearTheAllocatorOnNoise) {
  add({.name = "parse"}, 100, {{"one", 30}, {"other", 27, 8 * mib, 0.3}});
  EXPECT_THAT(advice(), ElementsAre("undecided"));
}

TEST_F(CompareAdvice, NamesAnAllocatorThatLooksBestButIsNotProved) {
  add({.name = "parse"}, 100, {{"slow", 30}, {"steady", 27}, {"noisy", 24, 8 * mib, 0.3}});
  EXPECT_THAT(advice(), testing::IsSupersetOf({"faster_allocator: parse on steady", "undecided"}));
  EXPECT_THAT(table().advice[1].message, HasSubstr("parse on noisy may be faster still"));
}

TEST_F(CompareAdvice, DoesNotClearTheOnlyAllocator) {
  add({.name = "parse"}, 100, {{"one", 30}});
  EXPECT_THAT(advice(), ElementsAre("undecided"));
}

TEST_F(CompareAdvice, DoesNotClearAllocatorsThatAreEquallySlow) {
  add({.name = "parse"}, 180'000, {{"one", 30}, {"other", 30}});
  EXPECT_THAT(advice(), ElementsAre("keep_allocator", "fewer_allocations"));
}

TEST_F(CompareAdvice, MentionsPageFaultsThatGoOnOnceWarm) {
  add({.name = "parse"}, 40, {{.allocator = "one", .faults_per_call = 900}});
  EXPECT_THAT(advice(), Contains("presized_memory"));
}

TEST_F(CompareAdvice, GivesAWasmAllocatorsCostInModuleBytesAndPresizesItsMemory) {
  const WasmFigures small{.module_bytes = 5 * kib, .module_gzip_bytes = 2 * kib};
  const WasmFigures large{
      .module_bytes = 55 * kib, .module_gzip_bytes = 22 * kib, .growth_steps = 90, .growth_ns = 5'000'000};
  add({.name = "parse"}, 100,
      {{.allocator = "small", .milliseconds = 30, .wasm = small},
       {.allocator = "large", .milliseconds = 20, .wasm = large}});
  EXPECT_THAT(table().advice.front().message,
              HasSubstr("its module is 50.0 KiB more (20.0 KiB more compressed)"));
  EXPECT_THAT(table().advice.back().message, AllOf(HasSubstr("90 steps"), HasSubstr("8388608 bytes")));
}

TEST_F(CompareAdvice, SeesAGainAtTheBoundary) {
  add({.name = "copy"}, 2,
      {{.allocator = "dl",
        .milliseconds = 10,
        .wasm = WasmFigures{.empty_call_ns = 6'000'000, .clock_ns = 50}}});
  EXPECT_THAT(advice(), Contains("cheaper_boundary"));
  add({.name = "reuse", .variant_of = "copy"}, 0,
      {{.allocator = "dl",
        .milliseconds = 5,
        .wasm = WasmFigures{.empty_call_ns = 1'000'000, .clock_ns = 50}}});
  EXPECT_THAT(advice(), AllOf(Contains("cheaper_boundary: reuse on dl"), Not(Contains("cheaper_boundary"))));
}

TEST_F(CompareAdvice, PutsWasmOverEachNativeAllocatorBesideTheControl) {
  const auto wasm = [](double milliseconds) {
    return MadeCell{.allocator = "dl", .milliseconds = milliseconds, .wasm = WasmFigures{}};
  };
  const Settings arena{{"variant", "arena"}};
  add({.name = "wasm"}, 100, {wasm(20)});
  add({.name = "native", .variant_of = "wasm"}, 100, {{"glibc", 40}, {"mimalloc", 10}});
  add({.name = "wasm-arena", .params = arena, .variant_of = "wasm"}, 100, {wasm(20)});
  add({.name = "native-arena", .params = arena, .variant_of = "wasm"}, 100, {{"glibc", 5}, {"mimalloc", 5}});
  add({.name = "compute"}, 0, {{"glibc", 2}, {"mimalloc", 2}});
  add({.name = "compute-wasm", .variant_of = "compute"}, 0, {wasm(3)});
  std::vector<std::string> lines;
  for (const Crossing& each : table().crossings) {
    lines.push_back(fmt::format("{} / {} {:.1f}, {} {:.1f}", each.wasm->workload().name, each.native->name(),
                                each.ratio.value, each.control->native->name(), each.control->ratio.value));
  }
  EXPECT_THAT(lines, ElementsAre("wasm / native on glibc 0.5, compute on glibc 1.5",
                                 "wasm / native on mimalloc 2.0, compute on mimalloc 1.5",
                                 "wasm-arena / native-arena on glibc 4.0, compute on glibc 1.5",
                                 "wasm-arena / native-arena on mimalloc 4.0, compute on mimalloc 1.5"));
  EXPECT_THAT(advice(), Not(Contains(HasSubstr(": wasm")))) << "native code is no fix for Wasm";
}

TEST(CompareFamilies, FollowChainsRingsAndOriginalsThatAreNotSelected) {
  const Plan plan{.workloads = {{.name = "c", .variant_of = "b"},
                                {.name = "x", .variant_of = "absent"},
                                {.name = "b", .variant_of = "a"},
                                {.name = "a", .variant_of = "b"},
                                {.name = "y", .variant_of = "absent"}}};
  std::vector<std::string> lines;
  for (const Family& family : families_of(plan)) {
    lines.push_back(family.name + ":");
    for (const WorkloadPlan* workload : family.workloads) lines.back() += workload->name;
  }
  EXPECT_THAT(lines, ElementsAre("b:bca", "absent:xy"));
}

}  // namespace
}  // namespace heapsoak::compare
