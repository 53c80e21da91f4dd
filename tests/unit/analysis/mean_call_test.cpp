#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "analysis/time/slowdown_signs.hpp"

namespace heapsoak {
namespace {

constexpr std::int64_t calls = 204'800;

struct Call {
  double working_us = 10;
  double queued_us = 0;
  std::int64_t faults = 0;
};

// `call_at` is given the call's number. A tick is a nanosecond.
SlowdownSigns signs_of(const std::function<Call(std::int64_t)>& call_at) {
  RunRecord run{.plan = Plan{.allocators = {{.name = "a"}}, .workloads = {{.name = "w"}}}};
  ProcessRecord& process = run.processes.emplace_back(ProcessRecord{.workload = "w", .allocator = "a"});
  std::vector<std::uint64_t> counts(latency_bucket_count);
  Sample sum{.minor_faults = 0, .total_call_ticks = 0, .cpu_ns = 0, .queued_ns = 0};
  const auto latency = [&] { return Histogram::from_dense(counts, *sum.total_call_ticks); };
  while (++sum.age <= calls) {
    const Call call = call_at(sum.age);
    const std::int64_t ticks = std::llround((call.working_us + call.queued_us) * 1000);
    ++counts.at(latency_bucket(ticks));
    sum.running_ns += ticks;
    // The last sample waits for the other cells.
    sum.time_ns = sum.running_ns * (sum.age == calls ? 2 : 1);
    sum.total_call_ticks += ticks;
    sum.cpu_ns += std::llround(call.working_us * 1000);
    sum.queued_ns += std::llround(call.queued_us * 1000);
    sum.minor_faults += call.faults;
    sum.recent_slowest_ticks = std::max(sum.age % 1024 == 1 ? 0 : *sum.recent_slowest_ticks, ticks);
    if (sum.age % 1024 == 0) process.add(process.state.latest = sum, run.detailed_span());
    if (sum.age % 8192 == 0) process.add(YoungComparison{sum.age, sum.time_ns, 1, 1, 1}, run.detailed_span());
    if (std::has_single_bit(static_cast<std::uint64_t>(sum.age)))
      process.checkpoints.push_back({sum.age, 0, latency()});
  }
  process.state.latency = latency();
  return signs_in(cells_of(run).front(), process.comparisons.all());
}

double share_of_run(std::int64_t call) { return static_cast<double>(call) / calls; }

TEST(MeanCall, ASweepThatGrowsIsTestedInStretchesThatHoldOne) {
  for (const std::int64_t period : {10, 300, 2000, 8000}) {
    const SlowdownSigns signs = signs_of([&](std::int64_t call) {
      return Call{call % period != 0 ? 10 : 10 + 100 * static_cast<double>(period) * share_of_run(call)};
    });
    ASSERT_TRUE(signs.suspicion) << period << signs.remark;
    EXPECT_FALSE(signs.may_be_chance) << period;
    EXPECT_GE(signs.suspicion->mean_of_calls, period);
    EXPECT_LE(signs.suspicion->mean_of_calls, 4 * period);
  }
}

TEST(MeanCall, SweepsThatBeginLateAreSuspected) {
  for (const std::int64_t period : {400, 5000}) {
    EXPECT_TRUE(signs_of([&](std::int64_t call) {
                  return Call{call % period == 0 && share_of_run(call) > 0.9
                                  ? 250.0 * static_cast<double>(period)
                                  : 10.0};
                }).suspicion)
        << period;
  }
}

TEST(MeanCall, WaitingForACoreOneLongCallAndPageFaultsAreNot) {
  EXPECT_FALSE(signs_of([](std::int64_t call) {
                 return Call{.queued_us = call % 300 == 0 ? 30'000 * share_of_run(call) : 0};
               }).suspicion);
  EXPECT_FALSE(signs_of([](std::int64_t call) { return Call{call == calls - 5000 ? 1e7 : 10}; }).suspicion);
  const SlowdownSigns faulting = signs_of([](std::int64_t call) {
    return call % 10 == 0 && share_of_run(call) > 0.5 ? Call{.working_us = 310, .faults = 100} : Call{};
  });
  EXPECT_FALSE(faulting.suspicion);
  EXPECT_NE(faulting.remark.find("page faults"), std::string::npos);
}

TEST(MeanCall, PageFaultsThatKeepRisingAreNoExcuse) {
  const SlowdownSigns signs = signs_of([](std::int64_t call) {
    const double faults = call % 10 == 0 ? 300 * share_of_run(call) : 0;
    return Call{.working_us = 10 + 3 * faults, .faults = std::llround(faults)};
  });
  ASSERT_TRUE(signs.suspicion) << signs.remark;
  EXPECT_LT(signs.suspicion->bar, signs.late);
}

TEST(MeanCall, SlowCallsThatFallByChanceAreSeldomTestedAndHardlyEverBlamed) {
  int tested = 0;
  int open_to_blame = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const unsigned period = 1000U << seed % 5;
    const double slow_us = (seed % 2 == 0 ? 10.0 : 100.0) * period;
    const SlowdownSigns signs =
        signs_of([&](std::int64_t) { return Call{random() % period == 0 ? slow_us : 10}; });
    tested += signs.suspicion ? 1 : 0;
    open_to_blame += signs.suspicion && !signs.may_be_chance ? 1 : 0;
  }
  EXPECT_LE(tested, 7);
  EXPECT_LE(open_to_blame, 1);
}

}  // namespace
}  // namespace heapsoak
