#include <gtest/gtest.h>

#include "store/run_reader.hpp"
#include "store/run_writer.hpp"
#include "support/made_run.hpp"
#include "support/sandbox.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

RunRecord small_run() {
  RunRecord run{.plan =
                    Plan{.calls = 7,
                         .seed = UINT64_MAX,
                         .allocators = {{.name = "a'b", .env = {{"K", "v"}}}},
                         .workloads = {{.name = "w", .rate = 0.1, .allow = {{"", {FindingKind::leak}}}}}}};
  run.processes.push_back({.workload = "w", .allocator = "a'b"});
  return run;
}

TEST(Store, GivesBackWhatWasWrittenAndKeepsUnknownApartFromZero) {
  const test::Sandbox folder;
  RunRecord run = small_run();
  RunWriter writer(folder.path(), run);
  ProcessRecord& process = run.processes.front();
  const Sample sample{.age = 7, .time_ns = 1LL << 60, .resident_bytes = 0, .live_bytes = -8};
  process.state = {.latest = sample, .latency = {{{3, 7}}, 21}, .end = ProcessEnd{EndKind::hang, "hung"}};
  writer.add(process, sample);
  writer.add(process, YoungComparison{7, 8, 9, 0.1, 0.3});
  writer.mark_changed(process);
  writer.close();

  const RunRecord stored = read_run(folder.path());
  EXPECT_EQ(stored.plan->seed, UINT64_MAX);
  EXPECT_EQ(stored.plan->duration, std::nullopt);
  EXPECT_EQ(stored.plan->workloads.at(0).rate, 0.1);
  EXPECT_TRUE(stored.plan->workloads.at(0).allows("a'b", FindingKind::leak));
  const ProcessRecord& read = stored.processes.front();
  EXPECT_EQ(read.samples.all().front(), sample);
  EXPECT_EQ(read.state.latest, sample);
  EXPECT_EQ(read.state.latency, process.state.latency);
  EXPECT_EQ(read.state.end->kind, EndKind::hang);
  EXPECT_EQ(read.comparisons.all().front().young_ticks, 0.3);
}

TEST(Store, KeepsRowsThatItCouldNotWriteForTheNextTry) {
  const test::Sandbox folder;
  RunRecord run = small_run();
  RunWriter writer(folder.path(), run);
  sqlite::Database other(folder / "run.db", sqlite::Database::Access::write);
  other.execute("ALTER TABLE comparisons RENAME TO away");
  writer.add(run.processes.front(), Sample{.age = 1});
  EXPECT_NE(test::error_of([&] { writer.flush(); }), "no error");
  other.execute("ALTER TABLE away RENAME TO comparisons");
  writer.flush();
  EXPECT_EQ(read_run(folder.path()).processes.front().samples.all().size(), 1);
}

TEST(Store, ForgetsTheServicesThatHaveBeenGoneLongest) {
  const test::Sandbox folder;
  RunRecord run = small_run();
  test::change_plan(run, [](Plan& plan) { plan.serving = plan.finds_services = true; });
  RunWriter writer(folder.path(), run);
  for (std::size_t number = 0; number < Thinning::most_departed + 2; ++number) {
    ProcessRecord job{
        .workload = fmt::format("job-{}", number), .allocator = "glibc", .state = {.retired = true}};
    writer.enter(job);
    writer.add(job, Sample{.age = 1});
    writer.let_go(job);
    if (number % 500 == 0) writer.flush();
  }
  writer.mark_plan_changed();
  writer.flush();
  sqlite::Database stored(folder / "run.db", sqlite::Database::Access::read);
  EXPECT_EQ(stored.query_integer("SELECT count(*) FROM samples"), Thinning::most_departed);
  EXPECT_EQ(stored.query_integer("SELECT count(*) FROM processes WHERE workload IN ('job-0', 'job-1')"), 0);
  EXPECT_EQ(read_run(folder.path()).processes.size(), 1);
}

TEST(Store, ThinsOldSamplesAndKeepsEveryPeak) {
  const test::Sandbox folder;
  RunRecord run = small_run();
  RunWriter writer(folder.path(), run);
  const std::int64_t samples = 3 * 24h / 10s;
  for (std::int64_t index = 0; index < samples; ++index) {
    run.elapsed = index * 10s;
    writer.add(run.processes.front(), Sample{.age = index,
                                             .time_ns = run.elapsed.count(),
                                             .resident_bytes = index % 1000 == 7 ? 900 : 100,
                                             .recent_slowest_ticks = index == 1234 ? 77 : 1});
    if (index % 100 == 0) writer.flush();
  }
  writer.close();
  sqlite::Database database(folder / "run.db", sqlite::Database::Access::read);
  const auto count = [&](const std::string& where) {
    return database.query_integer("SELECT count(*) FROM samples WHERE " + where);
  };
  EXPECT_EQ(count("resident_bytes = 900"), (samples + 992) / 1000);
  EXPECT_EQ(count("recent_slowest_ticks = 77"), 1);
  EXPECT_EQ(count("calls >= 2 * 8640"), 8640);
  // The first sample and the first day's nine peaks come on top of one for each ten minutes.
  EXPECT_EQ(count("calls < 8640"), 144 + 1 + 9);
}

TEST(Store, ForgetsACrashLoopButNotTheLongLifeBeforeIt) {
  const test::Sandbox folder;
  RunRecord run = small_run();
  test::change_plan(run, [&](Plan& plan) { plan.serving = true; });
  RunWriter writer(folder.path(), run);
  for (const Duration age : {0h, 2h})
    writer.add(run.processes.front(), Sample{.age = age.count(), .time_ns = age.count()});
  for (int restarts = 0; restarts < 100; ++restarts) {
    run.processes.front().state.retired = true;
    writer.let_go(run.processes.front());
    run.processes = {{.workload = "w", .allocator = "a'b"}};
    writer.enter(run.processes.front());
    writer.add(run.processes.front(), Sample{.age = 1});
    if (restarts % 7 == 0) writer.flush();
  }
  writer.close();
  sqlite::Database database(folder / "run.db", sqlite::Database::Access::read);
  EXPECT_EQ(database.query_integer("SELECT count(*) FROM processes"), 1 + Thinning::most_short_generations);
  EXPECT_EQ(database.query_integer("SELECT count(*) FROM samples"), 2 + Thinning::most_short_generations);
  EXPECT_EQ(read_run(folder.path()).processes.front().generation, 101);
}

}  // namespace
}  // namespace heapsoak
