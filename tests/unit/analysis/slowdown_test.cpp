#include "analysis/judge.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "analysis/time/slowdown_signs.hpp"

namespace heapsoak {
namespace {

// A core whose neighbours come and go: it runs at one of three speeds, and changes often.
class SharedCore {
 public:
  explicit SharedCore(unsigned seed) : random_(seed) {}

  double time_for(double work) {
    if (std::bernoulli_distribution(0.5)(random_))
      pace_ = std::array{0.7, 1.0, 1.35}.at(std::discrete_distribution<std::size_t>({3, 6, 1})(random_));
    return work * pace_ * std::normal_distribution(1.0, 0.025)(random_);
  }

 private:
  std::mt19937 random_;
  double pace_ = 1;
};

constexpr int seeds = 100;

// `work` is that of an aged call against a young one, over the time from 0 to 1.
int slowdowns_found(const std::function<double(double)>& work) {
  constexpr std::int64_t comparisons = 60;
  int found = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    RunRecord run{.plan = Plan{.allocators = {{.name = "a"}}, .workloads = {{.name = "w"}}}};
    ProcessRecord& process = run.processes.emplace_back(ProcessRecord{.workload = "w", .allocator = "a"});
    SharedCore core(seed);
    for (std::int64_t i = 1; i <= comparisons; ++i) {
      const double aged = core.time_for(work(static_cast<double>(i) / comparisons));
      process.comparisons.add({1000 * i, i, i, aged, core.time_for(1)}, run.detailed_span());
    }
    for (process.state.slowdown_test.emplace(); process.state.slowdown_test->size() < 40;) {
      const double aged = core.time_for(work(1));
      process.state.slowdown_test->push_back(aged / core.time_for(1));
    }
    found += static_cast<int>(judge_trends(cells_of(run).front()).findings.size());
  }
  return found;
}

TEST(SlowdownOnASharedCore, IsFound) {
  EXPECT_GE(slowdowns_found([](double time) { return 1 + 3 * time; }), seeds - 1);
  EXPECT_GE(slowdowns_found([](double time) { return 1 + time; }), seeds - 5);
  EXPECT_GE(slowdowns_found([](double time) { return time < 0.55 ? 1 : 3; }), seeds - 5);
  EXPECT_GE(slowdowns_found([](double time) { return time < 0.55 ? 1 : 2.2; }), seeds - 10);
}

TEST(SlowdownOnASharedCore, IsNotMadeUp) {
  EXPECT_EQ(slowdowns_found([](double) { return 1.15; }), 0);
  EXPECT_LE(slowdowns_found([](double time) { return std::min(1 + 2 * time, 1.6); }), 2);
  EXPECT_LE(slowdowns_found([](double time) { return time < 0.55 ? 1 : 1.6; }), 2);
  EXPECT_EQ(slowdowns_found([](double time) { return time < 0.55 ? 0.33 : 1; }), 0);
}

TEST(SlowdownOnASharedCore, IsNotProvedByTurnsThatScatterMoreThanIt) {
  const SlowdownSuspicion suspicion(2, 1.5, 1, 1000);
  std::vector<double> ratios{1.7, 1.9, 2.1, 2.5, 2.7, 2.9, 3.1, 3.3};
  EXPECT_EQ(suspicion.answer_by(ratios), paired::Answer::different);
  ratios.insert(ratios.end(), {108, 130, 150});
  EXPECT_EQ(suspicion.answer_by(ratios), paired::Answer::not_known);
  ratios.insert(ratios.end(), 10, 2.7);
  EXPECT_EQ(suspicion.answer_by(ratios), paired::Answer::different);
}

}  // namespace
}  // namespace heapsoak
