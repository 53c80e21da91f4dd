#include "analysis/restarts/departures.hpp"

#include <gtest/gtest.h>

#include "analysis/judge.hpp"
#include "support/made_cell.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

bool has_aged_out_after(Duration since_end, EndKind end, const std::string& found_by = "host") {
  RunRecord run = test::planned_run(1, 1);
  test::change_plan(run, [&](Plan& plan) {
    plan.workloads.front() = {.name = "w0",
                              .kind = ProcessPlan{.selector = Selector::cgroup, .found_by = found_by}};
  });
  ProcessState& state = run.processes.back().state;
  state.latest.time_ns = Duration(5h).count();
  state.end = {end, "has ended"};
  run.elapsed = 5h + since_end;
  return has_aged_out(judge_cell(cells_of(run).front(), nullptr));
}

TEST(Departures, AreOfAHostsServicesAloneAndLaterForOneThatHasFailed) {
  EXPECT_FALSE(has_aged_out_after(50s, EndKind::finished));
  EXPECT_TRUE(has_aged_out_after(70s, EndKind::finished));
  EXPECT_FALSE(has_aged_out_after(50min, EndKind::crash));
  EXPECT_TRUE(has_aged_out_after(70min, EndKind::crash));
  EXPECT_FALSE(has_aged_out_after(10h, EndKind::finished, ""));
}

bool has_leak_as_service(const test::Curve& live, Duration age_when_found) {
  test::MadeCell made({{.live = live, .slack = test::flat(0.1)}});
  made.change_workload([](WorkloadPlan& workload) {
    workload = {.name = "w", .kind = ProcessPlan{.selector = Selector::cgroup, .found_by = "host"}};
  });
  // Blocks cannot be counted from outside.
  const SampleHistory<Sample> counted = std::exchange(made.process().samples, {});
  for (Sample sample : counted.all()) {
    sample.allocations = sample.frees = sample.allocated_bytes = Figure();
    made.process().samples.add(sample, made.run.detailed_span());
  }
  made.program().earlier_age_ms = age_when_found / 1ms;
  return made.judge().has(FindingKind::leak);
}

TEST(YoungService, MayFillItsThreadsCacheAndNoMore) {
  using test::operator+;
  const test::Curve filling = test::line(0.4, 0.55) + test::noise(0.01);
  EXPECT_FALSE(has_leak_as_service(filling, 1s));
  EXPECT_TRUE(has_leak_as_service(filling, 1h));
  EXPECT_TRUE(has_leak_as_service(test::line(0.4, 0.55), 1s));
  EXPECT_TRUE(has_leak_as_service(test::line(0.4, 1.4) + test::noise(0.01), 1s));
}

}  // namespace
}  // namespace heapsoak
