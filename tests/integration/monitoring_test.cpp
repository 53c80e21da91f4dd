// From a soak through a real Prometheus and Alertmanager to a webhook, with the files in deploy/.
#include <gmock/gmock.h>

#include <cmath>
#include <csignal>
#include <fstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "support/prometheus.hpp"
#include "support/wasm.hpp"
#include "support/webhook.hpp"

namespace heapsoak::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// The other panels are asked about a module, unless they stand in the row "WebAssembly".
const std::set<std::string> panels_for_commands{"Time per malloc",     "Median time per malloc",
                                                "p99 time per malloc", "Allocations and frees",
                                                "Processes",           "Starts"};

const std::set<std::string> panels_for_runtimes{"The runtime's heap", "Full collections"};

std::string loopback(int port) { return fmt::format("127.0.0.1:{}", port); }

// Held together, so that they differ.
std::array<int, 3> free_ports() {
  const std::array held{hold_port(), hold_port(), hold_port()};
  return {held[0].number, held[1].number, held[2].number};
}

// A file of deploy/ in which each of these keys is a second, where users wait for minutes.
std::string hurried(const char* file, const Words& keys) {
  Words lines = split(read_file(source_dir() / "deploy" / file, mib), '\n');
  for (std::string& line : lines) {
    for (const std::string& key : keys) {
      if (trim(line).starts_with(key + ": ")) line = line.substr(0, line.find(':')) + ": 1s";
    }
  }
  return join(lines, "\n");
}

std::string replaced(std::string text, const std::map<std::string, std::string>& replacements) {
  for (const auto& [old, with] : replacements) {
    for (std::size_t at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size()))
      text.replace(at, old.size(), with);
  }
  return text;
}

std::string config_of(const char* scenario_name) {
  return fmt::format(
      "allocators: [glibc, jemalloc]\nmemory_limit: 2GiB\n"
      "workloads:\n  - {{name: service, module: '{}', params: {{do: {}, n: 1000}}, rate: 1000}}\n",
      test_module("heaps"), scenario_name);
}

std::string healthy_command() {
  return fmt::format(
      "  - {{name: program, command: ['{}', idle], load: [sh, -c, sleep 1, '{{port}}']}}\n"
      "  - {{name: script, command: [node, -e, 'setInterval(() => 1, 100)'], allow: [off_heap_growth]}}\n",
      test_program("behaviours"));
}

// The queries of every panel and variable, as Grafana would send them, by where they stand.
std::multimap<std::string, std::string> dashboard_queries(const std::string& instance, bool of_nights) {
  std::multimap<std::string, std::string> queries;
  for (const auto& file : fs::directory_iterator(source_dir() / "dashboards")) {
    if ((file.path().stem() == "nights") != of_nights) continue;
    const Json dashboard = Json::parse(read_file(file.path(), mib));
    std::map<std::string, std::string> values{{"$instance", instance},    {"$first_instance", instance},
                                              {"$workload", "service"},   {"$first_workload", "service"},
                                              {"$allocator", "jemalloc"}, {"$__rate_interval", "1m"}};
    for (const Json& variable : dashboard.at("templating").at("list")) {
      const std::string name = variable.at("name");
      const std::string query = variable.at("query");
      if (variable.contains("allValue")) values["$" + name] = variable.at("allValue");
      if (!query.starts_with("label_values(")) continue;
      const std::size_t comma = query.rfind(", ");
      const std::string selector = query.substr(13, comma - 13);
      const std::string label = query.substr(comma + 2, query.size() - comma - 3);
      queries.emplace(
          name, replaced(fmt::format("count by ({1}) ({0}) unless count({0})", selector, label), values));
    }
    const auto wasm_values = [&] {
      auto changed = values;
      changed["$workload"] = "grow";
      if (changed["$allocator"] == "jemalloc") changed["$allocator"] = "plain";
      return changed;
    }();
    bool of_wasm = false;
    for (const Json& panel : dashboard.at("panels")) {
      if (panel.at("type") == "row") of_wasm = panel.at("title") == "WebAssembly";
      values["$workload"] = panels_for_commands.contains(panel.at("title")) ? "program" : "service";
      if (panels_for_runtimes.contains(panel.at("title"))) values["$workload"] = "script";
      for (const Json& target : panel.value("targets", Json::array()))
        queries.emplace(panel.at("title"), replaced(target.at("expr"), of_wasm ? wasm_values : values));
    }
  }
  return queries;
}

void expect_data_in_every_panel(Prometheus& prometheus, const std::string& instance, bool of_nights) {
  auto waiting = dashboard_queries(instance, of_nights);
  EXPECT_GT(waiting.size(), of_nights ? 10U : 50U);
  const auto has_data = [&](const auto& query) {
    const Json result = prometheus.query(query.second);
    return std::any_of(result.begin(), result.end(), [](const Json& series) {
      return std::isfinite(std::stod(series.at("value").at(1).get<std::string>()));
    });
  };
  eventually([&] {
    std::erase_if(waiting, has_data);
    return waiting.empty();
  });
  EXPECT_THAT(waiting, IsEmpty());
}

// Two daemons with the same names, of which one leaks, and a run that will end.
struct Monitoring : testing::Test {
  std::string prometheus_config() const {
    folder.write("rules.yml", hurried("prometheus/rules.yml", {"for"}));
    return replaced(
        hurried("prometheus/prometheus.yml", {"scrape_interval", "evaluation_interval"}),
        {{"\"127.0.0.1:9093\"", alertmanager_address},
         {"\"127.0.0.1:19743\"",
          join({loopback(leaking.port()), loopback(healthy.port()), loopback(night.port())}, ", ")}});
  }

  // "alert workload allocator kind", of one instance.
  std::set<std::string> delivered(const LiveSoak& soak) {
    std::set<std::string> found;
    for (const Json& labels : webhook.alerts()) {
      EXPECT_EQ(labels.at("job"), "heapsoak");
      if (labels.at("instance") != loopback(soak.port())) continue;
      Words words;
      for (const char* name : {"alertname", "workload", "allocator", "kind"}) {
        if (labels.contains(name)) words.push_back(labels.at(name));
      }
      found.insert(join(words, " "));
    }
    return found;
  }

  std::string annotation(const std::string& alert_name, const char* name) const {
    const Json answer = Json::parse(http_request(prometheus.url("/api/v1/alerts")).body);
    for (const Json& alert : answer.at("data").at("alerts")) {
      if (alert.at("labels").at("alertname") == alert_name) return alert.at("annotations").at(name);
    }
    return "";
  }

  Sandbox folder;
  Webhook webhook;
  LiveSoak leaking{"serve",
                   config_of("leak") + healthy_command() + wasm_scenario("grow", 3, {"plain"}, "rate: 200")};
  LiveSoak healthy{"serve", config_of("churn")};
  LiveSoak night{"run", config_of("churn"), "--duration 1h --allocators glibc"};
  std::string alertmanager_address = loopback(hold_port().number);
  Program alertmanager{
      {"prometheus-alertmanager", "--config.file",
       folder.write("alertmanager.yml",
                    hurried("alertmanager/alertmanager.yml", {"group_wait", "group_interval"}) +
                        "    webhook_configs: [{url: '" + webhook.url() + "'}]\n"),
       "--storage.path", folder / "alerts", "--web.listen-address", alertmanager_address,
       "--cluster.listen-address="}};
  Prometheus prometheus{folder, prometheus_config()};
};

TEST_F(Monitoring, TellsOfTheLeakAndOfTheLostDaemonAlone) {
  std::set<std::string> expected{"HeapsoakLeak service glibc leak", "HeapsoakLeak service jemalloc leak",
                                 "HeapsoakMemoryLimitSoon service glibc",
                                 "HeapsoakMemoryLimitSoon service jemalloc"};
  eventually([&] { return delivered(leaking) == expected; }, std::chrono::seconds(100));
  ASSERT_EQ(delivered(leaking), expected) << alertmanager.err();
  expect_data_in_every_panel(prometheus, loopback(leaking.port()), false);
  const auto has_figures = testing::MatchesRegex(
      "service on [a-z]+ leaks memory. It grows by [0-9.]+ [MG]iB an hour. "
      "It will reach its memory limit in .+s. The first leak site is .+");
  std::string summary;
  eventually([&] { return testing::Value(summary = annotation("HeapsoakLeak", "summary"), has_figures); });
  EXPECT_THAT(summary, has_figures);
  EXPECT_THAT(annotation("HeapsoakLeak", "runbook_url"), testing::MatchesRegex("[a-z]+://.+#heapsoakleak"));
  // Each call allocates four times and leaks once.
  const std::string of_leaking =
      fmt::format(R"({{instance="{}", allocator="glibc"}})", loopback(leaking.port()));
  EXPECT_NEAR(prometheus.value("cell:heapsoak_allocations_per_call:ratio_rate5m" + of_leaking).value_or(0), 5,
              0.01);

  ASSERT_TRUE(eventually([&] { return prometheus.value("count(instance:heapsoak_serving:bool)") == 3; }));
  night.stop(SIGTERM);
  ASSERT_TRUE(eventually([&] { return prometheus.value("sum(up)") == 2; }));
  leaking.stop(SIGTERM);
  expected.insert("HeapsoakDaemonGone");
  eventually([&] { return delivered(leaking) == expected; });
  EXPECT_EQ(delivered(leaking), expected);

  EXPECT_THAT(delivered(healthy), IsEmpty());
  EXPECT_THAT(delivered(night), IsEmpty());
  EXPECT_EQ(prometheus.query(
                fmt::format(R"(count_over_time(ALERTS{{instance!="{}"}}[1h]))", loopback(leaking.port()))),
            Json::array());
}

TEST(Nights, ReachTheirDashboardAndTheirAlertThroughAPushgateway) {
  const Sandbox folder;
  const std::string address = loopback(hold_port().number);
  const Program gateway({"prometheus-pushgateway", "--web.listen-address", address, "--persistence.file="});
  folder.write("rules.yml", hurried("prometheus/rules.yml", {"for"}));
  Prometheus prometheus(
      folder,
      fmt::format("global: {{scrape_interval: 1s, evaluation_interval: 1s}}\nrule_files: [rules.yml]\n"
                  "scrape_configs: [{{job_name: gateway, honor_labels: true, static_configs: [{{targets: "
                  "['{}']}}]}}]",
                  address));
  ASSERT_TRUE(eventually([&] { return http_request("http://" + address + "/-/ready").status == 200; }));
  folder.write(
      "main.yaml",
      "allocators: [jemalloc]\nworkloads: [{name: service, module: nightly.so, params: {do: churn}}]");
  const std::string night = fmt::format(
      "run main.yaml --calls 2000 --checks regression --history h --listen off --push http://{}/ "
      "--push-label branch=fix/é+? --push-label empty=",
      address);
  build_nightly(folder);
  ASSERT_EQ(heapsoak_in(folder, night).status, 0);
  build_nightly(folder, {"-DMORE_ALLOCATIONS=1"});
  const SoakOutcome worse = heapsoak_in(folder, night);
  ASSERT_EQ(worse.status, 1);
  ASSERT_THAT(worse.err, testing::HasSubstr("Pushed"));
  expect_data_in_every_panel(prometheus, "main", true);
  EXPECT_TRUE(eventually([&] {
    return prometheus.value(
               R"(ALERTS{alertname="HeapsoakRegression", alertstate="firing", branch="fix/é+?", job="heapsoak"})") ==
           1;
  }));
  EXPECT_EQ(prometheus.value("count(ALERTS)"), 1);
}

TEST(Turns, ShowInTheMetricsSoThatWaitingIsNoStall) {
  const LiveSoak soak(
      "serve", "jobs: 1\nallocators: [glibc, jemalloc]\nworkloads:\n" + scenario("calls", "busy", 100));
  const auto series = [](const char* allocator) {
    return fmt::format(R"(heapsoak_cell_in_turn{{workload="busy",allocator="{}"}})", allocator);
  };
  for (const int glibc : {1, 0, 1}) {
    EXPECT_TRUE(eventually([&] {
      const std::string metrics = soak.metrics();
      return series_value(metrics, series("glibc")) == glibc &&
             series_value(metrics, series("jemalloc")) == 1 - glibc;
    }));
  }
}

Words monitor_command(const std::array<int, 3>& ports, const Words& more) {
  Words command{source_dir() / "deploy/monitor.sh",
                "--program",
                build_dir() / "heapsoak",
                "--data",
                "the data",
                "--ports",
                fmt::format("{},{},{}", ports[0], ports[1], ports[2])};
  command.insert(command.end(), more.begin(), more.end());
  return command;
}

// The addresses on which a process's children listen, as the kernel writes them.
std::set<std::string> listening_addresses(pid_t parent) {
  std::set<std::string> sockets;
  for (const pid_t child : children_of(parent)) {
    std::error_code closed;
    for (const auto& entry : fs::directory_iterator(fmt::format("/proc/{}/fd", child), closed))
      sockets.insert(fs::read_symlink(entry, closed));
  }
  std::set<std::string> addresses;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    // Beside other tests it can be longer than any file that is read whole.
    std::ifstream lines(table);
    for (std::string line; std::getline(lines, line);) {
      Words fields = split(line, ' ');
      std::erase(fields, "");
      if (fields.size() > 9 && fields[3] == "0A" && sockets.contains("socket:[" + fields[9] + "]"))
        addresses.insert(fields[1]);
    }
  }
  return addresses;
}

TEST(MonitorScript, StartsAllThreeOnLoopbackAndStopsThem) {
  const Sandbox folder;
  const Webhook webhook;
  const std::array ports = free_ports();
  Program script(
      monitor_command(ports, {"--webhook", webhook.url(), folder.write("soak.yaml", config_of("churn"))}),
      folder.path());
  ASSERT_TRUE(eventually([&] { return script.err().find("All three are ready") != std::string::npos; }))
      << script.err();
  const auto in_kernel = [](int port) { return fmt::format("0100007F:{:04X}", port); };
  EXPECT_EQ(listening_addresses(script.pid()),
            (std::set{in_kernel(ports[0]), in_kernel(ports[1]), in_kernel(ports[2])}));
  const auto prometheus_says = [&](const char* route, const std::string& text) {
    return eventually([&] {
      return http_request("http://" + loopback(ports[1]) + route).body.find(text) != std::string::npos;
    });
  };
  EXPECT_TRUE(prometheus_says("/api/v1/rules", "HeapsoakLeak"));
  EXPECT_TRUE(prometheus_says("/api/v1/targets", loopback(ports[0])));
  EXPECT_TRUE(prometheus_says("/api/v1/alertmanagers", loopback(ports[2])));
  EXPECT_THAT(http_request("http://" + loopback(ports[2]) + "/api/v2/status").body,
              HasSubstr("webhook_configs"));

  const Outcome second = run_program(monitor_command(ports, {}), folder.path());
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, HasSubstr("is taken"));

  const std::vector<pid_t> servers = children_of(script.pid());
  EXPECT_EQ(script.stop(SIGTERM).status, 0);
  for (const pid_t server : servers) EXPECT_FALSE(fs::exists(fmt::format("/proc/{}", server)));
  EXPECT_TRUE(fs::exists(folder / "the data/soak/report.html"));
}

TEST(MonitorScript, StopsTheOthersIfTheConfigIsWrong) {
  const Sandbox folder;
  const std::array ports = free_ports();
  const Outcome outcome =
      run_program(monitor_command(ports, {folder.write("soak.yaml", "worklods: []")}), folder.path());
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("worklods"));
  EXPECT_EQ(http_request("http://" + loopback(ports[1]) + "/-/healthy").status, 0);
}

}  // namespace
}  // namespace heapsoak::test
