// `watch --each` on a host of 200 services, of which 5 leak and 20 restart, under a scrape every 15 seconds.
// It needs root. Usage: bench_host [SECONDS [HEAPSOAK]]
#include <fmt/format.h>

#include <csignal>
#include <set>
#include <thread>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/proc.hpp"
#include "base/text.hpp"
#include "support/http.hpp"
#include "support/made_host.hpp"

namespace heapsoak::test {
namespace {

using namespace std::chrono_literals;

constexpr int service_count = 200;
// Bytes a second, by the service's number.
const std::map<int, int> leaks{{17, 1000}, {58, 4000}, {99, 16'000}, {141, 64'000}, {183, 128'000}};

std::string name_of_service(int number) { return fmt::format("service-{:03}", number); }

// Every tenth restarts, after 10 to 200 seconds.
bool restarts_at(int number, int second) {
  return number % 10 == 0 && (second + number) % (number + 10) == 0;
}

void start_service(MadeHost& host, int number) {
  host.start(
      name_of_service(number) + ".service",
      {test_program("tiny_service"), std::to_string(leaks.contains(number) ? leaks.at(number) : 0), "1"});
}

// What it shares with others, such as its libraries, counts in full.
std::int64_t memory_with_children(pid_t pid) {
  const auto field = [](pid_t of, const char* key) {
    return proc_bytes(try_read_file(fmt::format("/proc/{}/smaps_rollup", of)).value_or(""), key).value_or(0);
  };
  std::int64_t bytes = field(pid, "Rss");
  for (const pid_t child : children_of(pid)) {
    const bool is_fork = try_read_file(fmt::format("/proc/{}/comm", child)) == "heapsoak-page\n";
    bytes += field(child, is_fork ? "Private_Dirty" : "Rss");
  }
  return bytes;
}

void note_failing(const std::string& metrics, int second, std::map<std::string, int>& named_at) {
  for (const std::string& line : split(metrics, '\n')) {
    if (line.starts_with("heapsoak_cell_verdict{") && line.ends_with(R"(verdict="fail"} 1)"))
      named_at.try_emplace(split(line, '"').at(1), second);
  }
}

bool meets_target(int seconds, const std::string& heapsoak) {
  MadeHost host;
  if (host.folder().empty()) fail("{}", MadeHost::refusal);
  for (int number = 0; number < service_count; ++number) start_service(host, number);
  const Sandbox folder;
  const std::string address = fmt::format("127.0.0.1:{}", hold_port().number);
  Program watch({heapsoak, "watch", "--each", "--cgroup", host.folder(), "--duration",
                 fmt::format("{}s", seconds), "--listen", address, "--out", "out"},
                folder.path());
  const Duration start = monotonic_now();
  std::int64_t most_bytes = 0;
  std::jthread gauge([&, pid = watch.pid()](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(100ms))
      most_bytes = std::max(most_bytes, memory_with_children(pid));
  });
  std::map<std::string, int> named_at;
  int restarts = 0;
  for (int second = 1; second < seconds; ++second) {
    std::this_thread::sleep_for(start + second * 1s - monotonic_now());
    for (int number = 0; number < service_count; ++number) {
      if (!restarts_at(number, second)) continue;
      host.stop(name_of_service(number) + ".service", SIGTERM);
      start_service(host, number);
      ++restarts;
    }
    if (second % 15 == 0) note_failing(http_request("http://" + address + "/metrics").body, second, named_at);
  }
  const SoakOutcome run = with_report(watch.wait(), folder);
  const double share = 100 * run.cpu_seconds / to_seconds(monotonic_now() - start);
  gauge = {};
  std::map<std::string, std::set<std::string>> by_verdict;
  for (const Json& cell : run.cells())
    by_verdict[cell.at("verdict")].insert(cell.at("workload").get<std::string>());
  std::set<std::string> leaking;
  for (const auto& [number, bytes] : leaks) leaking.insert(name_of_service(number));
  for (const auto& [name, second] : named_at)
    fmt::print("{}, which {}, was named after {} s.\n", name,
               leaking.contains(name) ? "leaks" : "DOES NOT LEAK", second);
  const bool is_right =
      by_verdict["fail"] == leaking &&
      std::ranges::equal(named_at, leaking, {}, [](const auto& each) { return each.first; });
  fmt::print(
      "After {} restarts, {} of {} fail, {} pass and {} are inconclusive. heapsoak took {:.1f}% of a core (limit 5%), and "
      "at most {} (limit 150 MiB).\n",
      restarts, by_verdict["fail"].size(), run.cells().size(), by_verdict["pass"].size(),
      by_verdict["inconclusive"].size(), share, format_bytes(static_cast<double>(most_bytes)));
  if (!is_right) fmt::print("{}", run.out);
  return is_right && share <= 5 && most_bytes <= static_cast<std::int64_t>(150 * mib);
}

}  // namespace
}  // namespace heapsoak::test

int main(int count, char** arguments) try {
  using namespace heapsoak::test;
  return meets_target(count > 1 ? std::stoi(arguments[1]) : 600,
                      count > 2 ? arguments[2] : heapsoak_command({}).front())
             ? 0
             : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
