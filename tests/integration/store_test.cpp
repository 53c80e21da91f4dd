#include <gmock/gmock.h>

#include <csignal>

#include "base/error.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string briefly = "--checks budget --calls 200 --allocators glibc,jemalloc";

Outcome report(const Sandbox& folder, Words arguments) {
  arguments.insert(arguments.begin(), "report");
  return run_program(heapsoak_command(arguments), folder.path());
}

TEST(Store, HoldsAllThatTheReportsNeed) {
  const Sandbox folder;
  const SoakOutcome run =
      soak_in(folder, "workloads:\n" + scenario("heaps", "leak", 100) + scenario("calls", "crash", 9),
              "--calls 50000 --allocators glibc,jemalloc");
  ASSERT_EQ(run.status, 1);
  fs::remove(folder / "soak.yaml");
  const std::string database = folder.read("out/run.db");
  EXPECT_EQ(report(folder, {"out", "--out", "again"}).status, 1);
  for (const std::string name : {"report.json", "report.md", "junit.xml"})
    EXPECT_EQ(folder.read("again/" + name), folder.read("out/" + name)) << name;
  EXPECT_TRUE(folder.read("out/run.db") == database);
  EXPECT_EQ(sql(folder, "PRAGMA user_version"), "1\n");
  EXPECT_THAT(sql(folder, "SELECT config, host, plan FROM starts"),
              AllOf(HasSubstr("do: leak"), HasSubstr("kernel"), HasSubstr("5.3")));
}

TEST(Store, KeepsWhatAKilledRunHadMeasured) {
  LiveSoak live("run", calls_config("allocate", 4, "rate: 1000"), "--duration 1h --allocators glibc");
  ASSERT_TRUE(eventually([&] {
    return sql(live.folder(), "SELECT min(n) > 5 FROM (SELECT count(*) n FROM samples GROUP BY process)") ==
           "1\n";
  }));
  const std::vector<pid_t> workers = children_of(live.program().pid());
  live.stop(SIGKILL);
  const auto has_ended = [](pid_t worker) {
    return try_read_file(fmt::format("/proc/{}/status", worker)).value_or("").find("VmRSS") ==
           std::string::npos;
  };
  EXPECT_TRUE(eventually([&] { return std::ranges::all_of(workers, has_ended); }));
  EXPECT_EQ(report(live.folder(), {"out"}).status, 3);
  EXPECT_EQ(Json::parse(live.folder().read("out/report.json"))["cells"][0]["allocations_per_call"], 4);
}

TEST(Store, IsNeverOverwrittenByARun) {
  const Sandbox folder;
  ASSERT_EQ(soak_in(folder, module_config("empty"), briefly).status, 0);
  const std::string database = folder.read("out/run.db");
  const SoakOutcome second = soak_in(folder, module_config("empty"), briefly);
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, HasSubstr("already holds a run"));
  EXPECT_TRUE(folder.read("out/run.db") == database);
}

TEST(Store, GetsANewGenerationWhenADaemonStartsAgain) {
  LiveSoak first("serve", module_config("empty", "rate: 100"), "--allocators glibc");
  const Words serve =
      heapsoak_command({"serve", "soak.yaml", "--out", "out", "--listen", "off", "--allocators", "glibc"});
  EXPECT_THAT(run_program(serve, first.folder().path()).err, HasSubstr("in use by another heapsoak"));
  first.stop(SIGTERM);
  Program second(serve, first.folder().path());
  EXPECT_TRUE(eventually([&] {
    return sql(first.folder(),
               "SELECT DISTINCT generation FROM processes JOIN samples ON process = id ORDER BY 1") ==
           "1\n2\n";
  }));
  EXPECT_EQ(second.stop(SIGTERM).status, 0);
}

TEST(Store, ThatIsDamagedOrNewerIsRefused) {
  for (const auto& [damage, cause] :
       std::vector<std::pair<std::string, std::string>>{{"PRAGMA user_version = 99", "format 99"},
                                                        {"PRAGMA application_id = 5", "not a heapsoak run"},
                                                        {"DROP TABLE samples", "samples"},
                                                        {"DELETE FROM starts", "run.db"},
                                                        {"DELETE FROM processes", "run.db"},
                                                        {"UPDATE starts SET plan = '{}'", "run.db"},
                                                        {"UPDATE processes SET state = '[1'", "run.db"}}) {
    const Sandbox folder;
    soak_in(folder, module_config("empty"), briefly);
    sql(folder, damage);
    const Outcome outcome = report(folder, {"out"});
    EXPECT_EQ(outcome.status, 2) << damage;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << damage;
  }
}

TEST(Reports, KeepAnyNameAsText) {
  const Sandbox folder;
  const std::string name = R"("../<b>|a&b]]> *c* \"\\ \x01\n é")";
  const SoakOutcome run =
      soak_in(folder, "workloads: [{name: " + name + ", builtin: cache, budget: {allocations_per_call: 0}}]",
              briefly);
  EXPECT_EQ(run.cells()[0]["workload"], "../<b>|a&b]]> *c* \"\\ \x01\n é");
  const Outcome xml =
      run_program({"xmllint", "--xpath", "concat(count(//failure), ' of ', count(//testcase))",
                   folder / "out/junit.xml"});
  EXPECT_THAT(xml.out, HasSubstr("2 of 2")) << xml.err;
  EXPECT_THAT(folder.read("out/report.md"), AllOf(HasSubstr("\\|a"), Not(HasSubstr("<b>"))));
  EXPECT_THAT(run.out, Not(HasSubstr("\x01")));
}

TEST(Logs, AreBoundedAndKeepTheLatestOutput) {
  const Sandbox folder;
  soak_in(folder, calls_config("chatter"), "--checks budget --calls 20000 --allocators glibc");
  std::uintmax_t bytes = 0;
  for (const auto& log : fs::directory_iterator(folder / "out/logs")) bytes += log.file_size();
  EXPECT_LE(bytes, 2 * 512 * kib);
  EXPECT_THAT(folder.read("out/logs/chatter.glibc.log"), testing::EndsWith("020000\n"));
}

TEST(Store, GainsAFigureWhenItIsResumedAndStaysWholeIfThatFails) {
  const Sandbox folder;
  const std::string config = calls_config("allocate", 4);
  ASSERT_EQ(soak_in(folder, config, briefly).status, 0);
  sql(folder, "ALTER TABLE samples DROP COLUMN live_bytes; DROP TABLE heats");
  const std::string longer = "--checks budget --calls 400 --allocators glibc,jemalloc --resume";

  // The name of the table that it lacks is taken, which shows only after the column has been added.
  sql(folder, "CREATE INDEX heats ON processes (role)");
  const std::string before = sql(folder, ".dump");
  EXPECT_EQ(soak_in(folder, config, longer).status, 2);
  EXPECT_EQ(sql(folder, ".dump"), before);
  EXPECT_EQ(report(folder, {"out"}).status, 0);

  sql(folder, "DROP INDEX heats");
  const SoakOutcome resumed = soak_in(folder, config, longer);
  EXPECT_EQ(resumed.cell("allocate")["calls"], 400) << resumed.err;
  EXPECT_EQ(
      sql(folder,
          "SELECT DISTINCT start FROM samples JOIN processes ON process = id WHERE live_bytes NOT NULL"),
      "2\n");
}

TEST(Store, ThatLacksAColumnWhichEveryRunHasIsDamaged) {
  const Sandbox folder;
  soak_in(folder, calls_config("allocate", 4), briefly);
  sql(folder, "ALTER TABLE samples DROP COLUMN time_ns");
  EXPECT_THAT(report(folder, {"out"}).err, HasSubstr("is damaged"));
}

}  // namespace
}  // namespace heapsoak::test
