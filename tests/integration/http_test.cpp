#include "support/http.hpp"

#include <gmock/gmock.h>

#include <sys/socket.h>

#include <csignal>
#include <future>

#include "base/error.hpp"
#include "base/proc.hpp"
#include "base/text.hpp"
#include "support/prometheus.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string paced = calls_config("allocate", 7, "rate: 500");
const std::string calls_series = R"(heapsoak_calls_total{workload="allocate",allocator="glibc"})";

TEST(Http, ServesItsRoutesReadOnly) {
  const LiveSoak live("serve", paced, "--allocators glibc");
  for (const char* route : {"/", "/metrics", "/metrics?x=1", "/api/v1/report", "/-/healthy", "/-/ready"}) {
    EXPECT_EQ(http_request(live.url(route)).status, 200) << route;
    EXPECT_EQ(http_request(live.url(route), "POST").status, 405) << route;
  }
  EXPECT_EQ(http_request(live.url("/run.db")).status, 404);
  EXPECT_EQ(http_request(live.url("/api/v1/report")).content_type, "application/json");
  EXPECT_EQ(live.report()["cells"][0]["workload"], "allocate");
}

TEST(Http, IsNotDelayedBySlowOrSilentClients) {
  LiveSoak live("serve", paced, "--allocators glibc");
  std::string requests_never_read;
  for (int i = 0; i < 1000; ++i) requests_never_read += "GET /metrics HTTP/1.1\r\n\r\n";
  std::vector<Descriptor> clients(300);
  for (Descriptor& client : clients) client = connect_to(live.port());
  for (const std::string& sent :
       Words{"GET /met", requests_never_read, "\x16\x03\x01 no HTTP\r\n\r\n", std::string(20000, 'G')}) {
    clients.push_back(connect_to(live.port()));
    write_all(clients.back().get(), sent);
  }
  const double before = series_value(live.metrics(), calls_series).value();
  EXPECT_TRUE(eventually([&] { return series_value(live.metrics(), calls_series) > before + 200; }));
  EXPECT_EQ(live.stop(SIGTERM).status, 0);
}

// A frozen maker stands for a page that takes long.
TEST(Http, GoesOnWhileAPageIsMadeAndMakesItOnceForAll) {
  std::string config = paced;
  for (int index = 0; index < 40; ++index)
    config += fmt::format("  - {{name: w{}, builtin: compute, rate: 1}}\n", index);
  LiveSoak live("serve", config, "--allocators glibc");
  std::vector<std::future<HttpReply>> replies;
  const auto ask = [&] {
    return std::async(std::launch::async, [&] { return http_request(live.url("/api/v1/report")); });
  };
  pid_t maker = 0;
  ASSERT_TRUE(eventually([&] {
    replies.clear();
    replies.push_back(ask());
    while (replies[0].wait_for(Duration{}) != std::future_status::ready) {
      for (const pid_t child : children_of(live.program().pid())) {
        if (try_read_file(fmt::format("/proc/{}/comm", child)) != "heapsoak-page\n" ||
            ::kill(child, SIGSTOP) != 0)
          continue;
        const auto state = [&] {
          return proc_field(try_read_file(fmt::format("/proc/{}/status", child)).value_or(""), "State")
              .value_or("X")[0];
        };
        eventually([&] { return state() != 'R' && state() != 'D' && state() != 'S'; });
        maker = child;
        return state() == 'T';
      }
    }
    return false;
  }));
  const Descriptor second = connect_to(live.port());
  write_all(second.get(), "GET /api/v1/report HTTP/1.0\r\n\r\n");
  EXPECT_EQ(http_request(live.url("/-/healthy")).status, 200);
  const double before = series_value(live.metrics(), calls_series).value();
  EXPECT_TRUE(eventually([&] { return series_value(live.metrics(), calls_series) > before + 100; }));
  ::kill(maker, SIGCONT);
  const std::string report = replies[0].get().body;
  std::string answer(report.size() + 4096, '\0');
  answer.resize(::recv(second.get(), answer.data(), answer.size(), MSG_WAITALL));
  EXPECT_GT(report.size(), 1000);
  EXPECT_TRUE(answer.ends_with(report));
}

TEST(Http, RefusesATakenAddressThatWasAskedFor) {
  const HeldPort taken = hold_port();
  const Sandbox folder;
  const Outcome outcome =
      run_program(heapsoak_command({"run", folder.write("c.yaml", paced), "--calls", "5", "--listen",
                                    fmt::format("127.0.0.1:{}", taken.number)}),
                  folder.path());
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("already in use"));
}

TEST(Metrics, AreCleanWhateverAWorkloadIsNamed) {
  std::string config = "workloads:\n";
  for (const char* name :
       {R"("a\"b")", R"("a\\b")", R"("a\nb")", R"("a b")", R"("é{x=\"1\"} 5")", R"("a\tb")"})
    config += fmt::format("  - {{name: {}, builtin: cache, rate: 100}}\n", name);
  const LiveSoak live("serve", config, "--allocators glibc,jemalloc");
  std::string metrics;
  ASSERT_TRUE(eventually(
      [&] { return (metrics = live.metrics()).find("heapsoak_live_bytes{") != std::string::npos; }));
  const Outcome lint =
      run_program({"sh", "-c", "promtool check metrics < \"$0\"", live.folder().write("metrics", metrics)});
  EXPECT_EQ(lint.status, 0) << lint.err;
  std::set<std::string> series;
  for (const std::string& line : split(metrics, '\n')) {
    if (!line.starts_with("heapsoak")) continue;
    EXPECT_TRUE(series.insert(line.substr(0, line.rfind(' '))).second) << line;
  }
  EXPECT_EQ(
      std::ranges::count_if(series, [](const auto& each) { return each.starts_with("heapsoak_cell_up"); }),
      12);
  EXPECT_THAT(metrics, Not(testing::ContainsRegex("[{,](job|instance)=")));
}

TEST(Metrics, LeaveOutWhatIsNotKnown) {
  const LiveSoak live("serve", module_config("own_malloc", "rate: 100"), "--allocators glibc");
  EXPECT_THAT(live.metrics(), HasSubstr("heapsoak_resident_bytes{"));
  EXPECT_THAT(live.metrics(), Not(HasSubstr("heapsoak_allocations_total{")));
}

// A run of a month samples once a minute in the end, and its counters must move all the same.
TEST(Metrics, MoveBetweenSamplesAndNeverGoBack) {
  const LiveSoak live("run", calls_config("allocate", 7, "threads: 2"),
                      "--duration 30d --allocators glibc,tbb");
  const std::string allocations = R"(heapsoak_allocations_total{workload="allocate",allocator="glibc"})";
  std::map<std::string, double> last;
  std::map<std::string, int> moves;
  EXPECT_TRUE(eventually([&] {
    const std::string metrics = live.metrics();
    for (const std::string& series : {calls_series, allocations}) {
      const double value = series_value(metrics, series).value_or(0);
      EXPECT_GE(value, last[series]) << series;
      moves[series] += std::exchange(last[series], value) != value ? 1 : 0;
    }
    return moves[allocations] > 5 && moves[calls_series] > 5;
  }));
}

TEST(Metrics, ReachARealPrometheus) {
  const LiveSoak live("run", paced + scenario("calls", "busy", 400, "rate: 50"), "--duration 1h");
  const Sandbox folder;
  const Prometheus server(folder, scrape_config({live.port()}));
  ASSERT_TRUE(
      eventually([&] { return server.value("min(count_over_time(heapsoak_allocations_total[1m]))") > 4; }));
  for (const std::string name :
       {"calls_total", "call_errors_total", "call_duration_seconds_count", "allocations_total", "frees_total",
        "allocated_bytes_total", "live_bytes", "resident_bytes", "peak_resident_bytes", "cell_up",
        "finding{kind='leak',allowed='false'}"}) {
    EXPECT_EQ(server.value("count(count by (workload, allocator) (heapsoak_" + name + "))"), 10) << name;
  }
  EXPECT_EQ(server.value("count(heapsoak_allocator_info{version!=''})"), 5);
  EXPECT_EQ(server.value("heapsoak_build_info{version!=''}"), 1);
  EXPECT_EQ(server.value("sum(heapsoak_finding)"), 0);
  EXPECT_EQ(
      server.value(
          "heapsoak_allocated_bytes_total{workload='allocate',allocator='tbb'} / heapsoak_allocations_total"),
      100);
  EXPECT_NEAR(server
                  .value("histogram_quantile(0.5, "
                         "heapsoak_call_duration_seconds_bucket{workload='busy',allocator='tbb'})")
                  .value(),
              400e-6, 100e-6);
}

TEST(Routes, WithMetricsOnlyAreMetricsAndHealth) {
  const LiveSoak daemon("serve", "workloads: [{name: a, builtin: compute, rate: 10}]",
                        "--allocators glibc --metrics-only");
  for (const char* path : {"/metrics", "/-/healthy", "/-/ready"})
    EXPECT_EQ(http_request(daemon.url(path)).status, 200) << path;
  for (const char* path :
       {"/", "/?until=end", "/api/v1/report", "/debug/pprof/heap", "/debug/pprof/allocs"}) {
    const auto response = http_request(daemon.url(path));
    EXPECT_EQ(response.status, 404) << path;
    EXPECT_THAT(response.body, testing::HasSubstr("--metrics-only")) << path;
  }
}

}  // namespace
}  // namespace heapsoak::test
