// Jobs as functions: this process runs them itself, as a command that is built on them would.
#include <gmock/gmock.h>
#include <csignal>

#include "analysis/judge.hpp"
#include "config/read_plan.hpp"
#include "jobs/compare.hpp"
#include "jobs/soak.hpp"
#include "support/program.hpp"
#include "support/sandbox.hpp"

namespace heapsoak::test {
namespace {

class Jobs : public testing::Test {
 protected:
  Jobs() { std::signal(SIGPIPE, SIG_IGN); }

  JobOptions into(const std::string& name) const {
    return {.destination = {.out = sandbox_ / name}, .private_folder = private_folder_};
  }

  Plan plan_of(const Overrides& overrides) const {
    const std::string config = "{allocators: [glibc, jemalloc], workloads: [{name: w, builtin: parser}]}";
    Plan plan = complete_plan(parse_config(config, "c.yaml"), overrides, describe_machine(), private_folder_);
    plan.checks.trend = false;
    return plan;
  }

  Sandbox sandbox_;
  fs::path private_folder_ = build_dir() / "lib/heapsoak";
  JobRequests requests_;
};

TEST_F(Jobs, RunOneAfterAnotherOnOnePlanAndLeaveSignalsAndOutputAlone) {
  const Plan plan = plan_of({.calls = 50});
  testing::internal::CaptureStdout();
  const JobOutcome first = run_soak(plan, {into("first")}, requests_);
  const CompareOutcome compared = run_comparison(plan, {into("compared")}, requests_);
  Plan gated = plan;
  gated.checks.regression = true;
  const JobOutcome second = run_soak(gated, {into("second"), {.run = first.folder}}, requests_);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");

  EXPECT_EQ(judge_run(first.run).verdict, Verdict::pass);
  EXPECT_EQ(compared.timings.size(), 2);
  const RunResult result = judge_run(second.run);
  ASSERT_TRUE(result.cells.at(1).baseline);
  EXPECT_EQ(result.cells[1].baseline->allocations_per_call->before,
            result.cells[1].measures.allocations_per_call);
  EXPECT_NE(second.run.facts.allocators.at("jemalloc").version, "");
  EXPECT_EQ(std::signal(SIGTERM, SIG_DFL), SIG_DFL);
}

TEST_F(Jobs, StopWhenTheyAreAskedToAndSoDoesEachLaterOne) {
  struct Stopper : SoakObserver {
    explicit Stopper(JobRequests& given) : requests(given) {}
    void each_second() override {
      if (requests.count(Request::stop) == 0) requests.make(Request::stop);
    }
    JobRequests& requests;
  } stopper(requests_);
  const Plan plan = plan_of({.duration = std::chrono::hours(1)});
  SoakOptions options{into("first")};
  options.observers = {&stopper};
  EXPECT_EQ(run_soak(plan, options, requests_).run.state, RunState::interrupted);
  EXPECT_EQ(run_soak(plan, {into("second")}, requests_).run.state, RunState::interrupted);
  EXPECT_EQ(run_comparison(plan, {into("third"), true}, requests_).run.state, RunState::interrupted);
}

}  // namespace
}  // namespace heapsoak::test
