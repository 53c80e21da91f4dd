#include <gmock/gmock.h>

#include <ctime>
#include <map>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "support/http.hpp"
#include "support/prometheus.hpp"
#include "support/shapes.hpp"

namespace heapsoak::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

Outcome analyze(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "analyze");
  return run_program(heapsoak_command(std::move(arguments)));
}

json series_of(const Outcome& outcome) { return json::parse(outcome.out).at("series"); }

// A sample a minute; "leaky" gains 60 MiB an hour.
std::string two_services(int minutes) {
  std::string text = "Time,leaky,healthy\n";
  for (int i = 0; i < minutes; ++i)
    text += fmt::format("{},{} MiB,{} MiB\n", 1'700'000'000 + 60 * i, 500 + i, 500 + i % 2);
  return text;
}

TEST(Analyze, ReportsEachSeriesAndFailsIfOneRises) {
  const Sandbox sandbox;
  const std::string file = sandbox.write("memory.csv", two_services(120));
  const Outcome outcome = analyze({file, "--json"});
  EXPECT_EQ(outcome.status, 1);
  const json series = series_of(outcome);
  ASSERT_EQ(series.size(), 2);
  EXPECT_EQ(series[0]["name"], "leaky");
  EXPECT_EQ(series[0]["trend"], "rising");
  for (const char* key : {"slope_per_hour", "slope_low", "slope_high"}) {
    EXPECT_NEAR(series[0][key].get<double>(), 60.0 * mib, 0.1 * mib) << key;
  }
  EXPECT_EQ(series[1]["trend"], "steady");
  EXPECT_THAT(analyze({file}).out, testing::ContainsRegex("leaky +rising +619 MiB +\\+60.0 MiB"));

  EXPECT_EQ(analyze({file, "--value", "healthy"}).status, 0);
  EXPECT_EQ(analyze({file, "--min-growth", "50%"}).status, 0);
  EXPECT_EQ(analyze({file, "--min-amount", "1GiB"}).status, 0);
  EXPECT_EQ(run_program({"sh", "-c", R"(cat "$1" | "$0" analyze -)", heapsoak_command({})[0], file}).status,
            1);
}

TEST(Analyze, TooLittleDataIsInconclusive) {
  const Sandbox sandbox;
  const Outcome outcome = analyze({sandbox.write("short.csv", two_services(4)), "--json"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(series_of(outcome)[0]["slope_per_hour"], nullptr);
  EXPECT_EQ(series_of(outcome)[0]["more_seconds_needed"], 360);
}

TEST(Analyze, MistakesNameTheirCause) {
  const Sandbox sandbox;
  const std::string file = sandbox.write("memory.csv", two_services(20));
  const HeldPort silent = hold_port();
  const std::string url = fmt::format("http://127.0.0.1:{}", silent.number);
  for (const auto& [arguments, cause] : std::vector<std::pair<std::vector<std::string>, const char*>>{
           {{}, "either a CSV file"},
           {{sandbox / "absent.csv"}, "absent.csv: cannot read"},
           {{sandbox.write("bare.csv", "time,rss\n")}, "bare.csv: no row"},
           {{file, "--step", "1m"}, "--step applies only to --prometheus"},
           {{file, "--date-order", "ymd"}, "--date-order: 'ymd' is not one of"},
           {{"--prometheus", url}, "needs --query"},
           {{"--prometheus", url, "--query", "up", "--start", "yesterday"}, "--start: 'yesterday'"},
           {{"--prometheus", url, "--query", "up", "--step", "1ms"}, "longer --step"},
           {{"--prometheus", url, "--query", "up", "--timeout", "50ms"}, "no answer within"},
       }) {
    const Outcome outcome = analyze(arguments);
    EXPECT_EQ(outcome.status, 2) << cause;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(outcome.out, "");
  }
}

void store_blocks(const Sandbox& sandbox, const std::string& text) {
  const Outcome made = run_program({"promtool", "tsdb", "create-blocks-from", "openmetrics",
                                    sandbox.write("samples.txt", text + "# EOF\n"), sandbox / "data"});
  ASSERT_EQ(made.status, 0) << made.err;
}

// Two hours of samples, every 30 s, that end at `end`. The job "leaky" gains 120 MB an hour.
void backfill(const Sandbox& sandbox, std::int64_t end) {
  std::string text = "# TYPE rss_bytes gauge\n";
  for (const int leak : {0, 1}) {
    for (int i = 0; i < 240; ++i) {
      text += fmt::format("rss_bytes{{job=\"{}\"}} {}e6 {}\n", leak == 1 ? "leaky" : "healthy",
                          500 + leak * i, end - 30 * (239 - i));
    }
  }
  store_blocks(sandbox, text);
}

TEST(Analyze, PrometheusSettlesALoopOfClimbsByTheStartTime) {
  const Sandbox sandbox;
  const std::int64_t end = std::time(nullptr) - 4 * 3600;
  std::string sizes = "# TYPE rss_bytes gauge\n";
  std::string starts = "# TYPE process_start_time_seconds gauge\n";
  for (const std::string job : {"batch", "killed", "unknown"}) {
    for (int i = 0; i < 720; ++i) {
      const std::string labels = fmt::format(R"({{job="{}",instance="a"}})", job);
      const std::int64_t time = end - std::int64_t{60} * (719 - i);
      sizes += fmt::format("rss_bytes{} {}e6 {}\n", labels, 200 + 15 * (i % 120), time);
      if (job != "unknown")
        starts += fmt::format("process_start_time_seconds{} {} {}\n", labels,
                              job == "batch" ? 1000 : time - std::int64_t{60} * (i % 120), time);
    }
  }
  ASSERT_NO_FATAL_FAILURE(store_blocks(sandbox, sizes + starts));
  const Prometheus server(sandbox, "");
  const Outcome outcome = analyze({"--prometheus", server.url(), "--query", "rss_bytes", "--json"});
  const json series = series_of(outcome);
  ASSERT_EQ(series.size(), 3) << outcome.err;
  EXPECT_EQ(series[0]["trend"], "steady");
  EXPECT_EQ(series[1]["trend"], "rising");
  EXPECT_EQ(series[2]["trend"], "inconclusive");
}

TEST(Analyze, ReadsARealPrometheus) {
  const Sandbox sandbox;
  const std::int64_t end = std::time(nullptr) - 4 * 3600;
  ASSERT_NO_FATAL_FAILURE(backfill(sandbox, end));
  const Prometheus server(sandbox, "");
  const std::string url = server.url();

  // The defaults; a range that is nearly all empty; and more points than one request may ask for.
  for (std::vector<std::string> flags : std::vector<std::vector<std::string>>{
           {},
           {"--range", "3d"},
           {"--start", std::to_string(end - 30'000), "--end", std::to_string(end), "--step", "1s"}}) {
    flags.insert(flags.end(), {"--prometheus", url, "--query", "rss_bytes", "--json"});
    const Outcome outcome = analyze(flags);
    ASSERT_EQ(outcome.status, 1) << outcome.err;
    const json series = series_of(outcome);
    ASSERT_EQ(series.size(), 2);
    EXPECT_EQ(series[0]["trend"], "steady");
    EXPECT_EQ(series[1]["name"], "rss_bytes{job=\"leaky\"}");
    EXPECT_EQ(series[1]["samples"], 240);
    EXPECT_NEAR(series[1]["slope_per_hour"].get<double>(), 120e6, 1e5);
  }
  const auto ask = [&](const char* query) { return analyze({"--prometheus", url, "--query", query}); };
  EXPECT_EQ(ask("sum(rss_bytes{job=~\"heal.+\"}) + 1").status, 0);
  EXPECT_THAT(ask("rss_bytez").err, HasSubstr("matched no series"));
  EXPECT_THAT(ask("sum(").err, HasSubstr("parse error"));
  EXPECT_THAT(analyze({"--prometheus", url + "/elsewhere", "--query", "up"}).err, HasSubstr("HTTP 404"));
}

TEST(Analyze, FindsOneSeriesForEachRelayAmongRowsOfTotals) {
  std::string text = "timestamp,server,type,nickname,rss_kb,vmsize_kb,count,total_kb\n";
  std::map<std::string, int> rows;
  for (int day = 1; day <= 28; ++day) {
    text += fmt::format("2030-02-{:02}T14:00:00,east,aggregate,,,,50,{}\n", day, 90'000'000 + day);
    // Relays join on different days, and miss some.
    for (int relay = 0; relay < 50; ++relay) {
      if (day <= relay % 8 || (day + relay) % 11 == 0) continue;
      text += fmt::format("2030-02-{:02}T14:00:00,east,relay,r{},{},{},,\n", day, relay,
                          1'800'000 + 977 * (day * relay % 13), 2'500'000 + relay);
      ++rows[fmt::format("r{}", relay)];
    }
  }
  const Sandbox folder;
  std::map<std::string, int> samples;
  for (const json& series : series_of(analyze({folder.write("relays.csv", text), "--json"})))
    samples[series["name"]] = series["samples"];
  EXPECT_EQ(samples, rows);
}

TEST(Analyze, MeetsItsErrorRatesOnGeneratedFiles) {
  const Sandbox folder;
  std::map<std::string, std::map<int, double>> statuses;
  std::map<std::string, double> totals;
  for (const Shape& shape : all_shapes()) {
    for (std::uint64_t seed = 1; seed <= 4; ++seed) {
      std::string text = "seconds,bytes\n";
      for (const Point& point : make_series(shape, seed))
        text += fmt::format("{:.6f},{:.6f}\n", point.time, point.value);
      const char* label = shape.rising ? "rising" : "steady";
      ++statuses[label][analyze({folder.write("series.csv", text), "--time-unit", "s"}).status];
      ++totals[label];
    }
  }
  EXPECT_GE(statuses["rising"][1] / totals["rising"], 0.97);
  EXPECT_LE(statuses["steady"][1] / totals["steady"], 0.01);
  EXPECT_GE(statuses["steady"][0] / totals["steady"], 0.9);
}

TEST(Analyze, ReadsWhatRealToolsPrint) {
  const Sandbox folder;
  const Program sleeper({"sleep", "600"});
  const std::string id = std::to_string(sleeper.pid());
  const auto loop = [](const std::string& look) { return "for i in 1 2; do date; " + look + "; done"; };
  for (const std::string& tool :
       {"pidstat -r -p " + id + " 1 2", "pidstat -hHru -p " + id + " 1 2", "top -b -n 2 -d 1 -p " + id,
        loop("ps -o pid,rss,comm -p " + id), loop("ps u -p " + id + " | grep sleep"),
        loop("cat /proc/" + id + "/status"), loop("ps -o lstart,comm,start,rss,args -p " + id),
        loop("pmap -x " + id)}) {
    const Outcome outcome = analyze({folder.write("log", run_program({"sh", "-c", tool}).out), "--json"});
    ASSERT_EQ(outcome.status, 3) << tool << outcome.err;
    const json series = series_of(outcome);
    ASSERT_EQ(series.size(), 1) << tool;
    EXPECT_EQ(series[0]["name"], "sleep") << tool;
    EXPECT_EQ(series[0]["unit"], "bytes") << tool;
    EXPECT_EQ(series[0]["samples"], 2) << tool;
  }
  for (const std::string& tool : {std::string("vmstat -t 1 2"), std::string("sar -r 1 2"), loop("free -m"),
                                  loop("free -hw"), loop("cat /proc/meminfo")}) {
    const Outcome outcome = analyze({folder.write("log", run_program({"sh", "-c", tool}).out), "--json"});
    ASSERT_EQ(outcome.status, 3) << tool << outcome.err;
    const json series = series_of(outcome);
    ASSERT_EQ(series.size(), 1) << tool;
    EXPECT_EQ(series[0]["name"], "memory in use") << tool;
    EXPECT_EQ(series[0]["samples"], 2) << tool;
  }
}

TEST(Analyze, FailsWhenFreeMemoryGoesToALeakAndNotToThePageCache) {
  const Sandbox folder;
  // Each in KiB a minute.
  const auto vmstat = [&](int leak, int cache) {
    std::string log = "r b swpd free buff cache si so bi bo in cs us sy id wa st UTC\n";
    for (int i = 0; i < 60; ++i) {
      log += fmt::format("1 0 0 {} 400 {} 0 0 0 0 9 9 1 1 98 0 0 2030-01-01 10:{:02}:00\n",
                         8'000'000 - (leak + cache) * i + 400 * (i % 3), 100'000 + cache * i, i);
    }
    return analyze({folder.write("vmstat.log", log), "--json"});
  };
  EXPECT_EQ(vmstat(0, 80'000).status, 0);
  EXPECT_EQ(vmstat(40, 80'000).status, 0);
  const Outcome leak = vmstat(2048, 80'000);
  EXPECT_EQ(leak.status, 1);
  EXPECT_NEAR(series_of(leak)[0]["slope_per_hour"].get<double>(), 120.0 * mib, 2.0 * mib);

  const auto table = [&](const char* name, int change) {
    std::string text = fmt::format("time,{}\n", name);
    for (int i = 0; i < 60; ++i) text += fmt::format("{},{}\n", 60 * i, 9000 + change * i);
    return analyze({folder.write("table.csv", text)}).status;
  };
  EXPECT_EQ(table("mem_available_mb", -50), 1);
  EXPECT_EQ(table("mem_available_mb", 50), 0);
  EXPECT_EQ(table("east_free", -50), 1);
  EXPECT_EQ(table("free-tier-api", 50), 1);
}

TEST(Analyze, OneSteadySeriesAmongScrapsIsNoPass) {
  std::string text = "time,pod,rss\n";
  for (int i = 0; i < 60; ++i)
    text += fmt::format("{0},db,500\n{0},web-{1},{2}\n{0},job-{1},{2}\n", 60 * i, i / 5, 100 + i);
  const Sandbox folder;
  EXPECT_EQ(analyze({folder.write("pods.csv", text)}).status, 3);
}

TEST(Analyze, TakesALeastAmountInItsUnitOrElseInTheColumns) {
  const Sandbox folder;
  std::string rows;
  for (int minute = 0; minute < 60; ++minute)
    rows += fmt::format("{},{}\n", 1'700'000'000 + 60 * minute, 50'000 + 256 * minute);
  const std::string in_kibibytes = folder.write("kb.csv", "time,rss_kb\n" + rows);
  for (const auto& [amount, status] : {std::pair{"10MiB", 1}, {"20MiB", 0}, {"10000", 1}, {"20000", 0}})
    EXPECT_EQ(analyze({in_kibibytes, "--min-amount", amount}).status, status) << amount;
  EXPECT_THAT(analyze({folder.write("bare.csv", "time,rss\n" + rows), "--min-amount", "10MiB"}).err,
              HasSubstr("no series is in bytes"));
}

}  // namespace
}  // namespace heapsoak::test
