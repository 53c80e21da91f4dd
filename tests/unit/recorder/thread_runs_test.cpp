#include "recorder/thread_runs.hpp"

#include <gmock/gmock.h>

#include "support/made_program.hpp"
#include "support/property.hpp"
#include "support/sandbox.hpp"

namespace heapsoak::recorder {
namespace {

using test::TracedRequest;

// The requests of each thread or block, without the numbers that their order gives.
using Histories = std::multiset<std::vector<std::pair<trace::Step, std::uint64_t>>>;

Histories histories_by(std::uint64_t TracedRequest::*key, const std::vector<TracedRequest>& requests) {
  std::map<std::uint64_t, Histories::value_type> by_key;
  for (const TracedRequest& each : requests) by_key[each.*key].emplace_back(each.step, each.size);
  Histories histories;
  for (const auto& [number, history] : by_key) histories.insert(history);
  return histories;
}

TEST(ThreadRuns, KeepTheOrderOfEachThreadAndOfEachBlock) {
  const test::Sandbox folder;
  test::check_property(
      [&](std::uint64_t seed) {
        const test::MadeProgram program(seed, 1000, *rc::gen::inRange(1, 6), *rc::gen::inRange(4, 20));
        trace::Ledger ledger = test::ledger_for(folder / "t");
        ThreadRuns runs(ledger);
        for (const auto& each : program.made) runs.take(each.request);
        runs.flush();
        ledger.writer().flush();
        const std::vector<TracedRequest> requests = test::requests_in(folder / "t");
        RC_ASSERT(histories_by(&TracedRequest::thread, requests) ==
                  histories_by(&TracedRequest::thread, program.expected));
        RC_ASSERT(histories_by(&TracedRequest::block, requests) ==
                  histories_by(&TracedRequest::block, program.expected));
        const trace::Totals& totals = ledger.writer().totals();
        RC_ASSERT(totals.unmatched_frees + totals.missed_frees == 0U);
        RC_ASSERT(totals.peak_live_bytes <= program.peak_live_bytes + ThreadRuns::most_allocated_bytes);
        RC_ASSERT(program.peak_live_bytes <= totals.peak_live_bytes + ThreadRuns::most_allocated_bytes);
      },
      100);
}

TEST(ThreadRuns, JoinTheRequestsOfThreadsThatShareNothing) {
  const test::Sandbox folder;
  trace::Ledger ledger = test::ledger_for(folder / "t");
  ThreadRuns runs(ledger);
  for (std::uint64_t index = 0; index < 1000; ++index)
    runs.take({.thread = index % 2, .address = 16 + 16 * index, .size = 8});
  runs.flush();
  ledger.writer().flush();
  const std::vector<TracedRequest> requests = test::requests_in(folder / "t");
  EXPECT_EQ(requests.size(), 1000);
  EXPECT_TRUE(std::ranges::is_sorted(requests, {}, &TracedRequest::thread));
}

}  // namespace
}  // namespace heapsoak::recorder
