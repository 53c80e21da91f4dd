// What a daemon of many paced cells costs, and how it answers while many clients ask for its report.
// Usage: bench_crowd [CELLS [SECONDS]]
#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "base/proc.hpp"
#include "base/text.hpp"
#include "support/http.hpp"
#include "support/ratio.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using namespace std::chrono_literals;

// With those children that it has waited for: the young copies, and those that make its pages.
double cpu_seconds_of(pid_t pid, bool with_children) {
  const std::string stat = read_file(fmt::format("/proc/{}/stat", pid), mib);
  const Words fields = split(stat.substr(stat.rfind(')') + 2), ' ');
  double ticks = 0;
  for (std::size_t index = 11; index < (with_children ? 15 : 13); ++index)
    ticks += std::stod(fields.at(index));
  return ticks / static_cast<double>(::sysconf(_SC_CLK_TCK));
}

double seconds_to_get(const LiveSoak& live, const char* path) {
  return time_of([&] {
    if (http_request(live.url(path)).status != 200) fail("{} was not answered", path);
  });
}

// It keeps nothing, since the clients share the machine with the daemon.
bool reads_report(const LiveSoak& live) {
  const Descriptor server = connect_to(live.port());
  write_all(server.get(), "GET /api/v1/report HTTP/1.0\r\n\r\n");
  std::array<char, 64 * kib> buffer;
  std::size_t bytes = 0;
  for (ssize_t got = 0; (got = ::read(server.get(), buffer.data(), buffer.size())) > 0;) bytes += got;
  return bytes > buffer.size();
}

// Its own, and what a child that makes a page has beyond that.
double memory_of(pid_t pid) {
  const auto field = [](pid_t of, const char* key) {
    return proc_bytes(try_read_file(fmt::format("/proc/{}/smaps_rollup", of)).value_or(""), key).value_or(0);
  };
  std::int64_t bytes = field(pid, "Rss");
  for (const pid_t child : children_of(pid)) {
    if (try_read_file(fmt::format("/proc/{}/comm", child)) == "heapsoak-page\n")
      bytes += field(child, "Private_Dirty");
  }
  return static_cast<double>(bytes);
}

bool scraping_is_cheap(LiveSoak& live, int cells, int seconds) {
  const pid_t pid = live.program().pid();
  std::this_thread::sleep_for(30s);
  const Duration start = monotonic_now();
  const std::array before{cpu_seconds_of(pid, false), cpu_seconds_of(pid, true)};
  double slowest = 0;
  for (int second = 0; second < seconds; second += 15) {
    const double taken = seconds_to_get(live, "/metrics");
    slowest = std::max(slowest, taken);
    std::this_thread::sleep_for(15s - from_seconds(taken));
  }
  const double span = to_seconds(monotonic_now() - start);
  const double own = 100 * (cpu_seconds_of(pid, false) - before[0]) / span;
  const double all = 100 * (cpu_seconds_of(pid, true) - before[1]) / span;
  const double limit = cells <= 500 ? 4 : 6;
  fmt::print(
      "{} cells: the supervisor takes {:.1f}% of a core, and {:.1f}% with its short-lived children (limit {}%). "
      "The slowest /metrics took {} (limit 0.5 s).\n",
      cells, own, all, limit, format_seconds(slowest));
  return all <= limit && slowest <= 0.5;
}

bool stays_healthy_in_a_rush(LiveSoak& live) {
  const double usual = memory_of(live.program().pid());
  std::atomic<int> reports = 0;
  std::vector<std::jthread> clients(120);
  for (std::jthread& client : clients) {
    client = std::jthread([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) reports += reads_report(live) ? 1 : 0;
    });
  }
  double slowest = 0;
  double most = 0;
  for (const Duration end = monotonic_now() + 20s; monotonic_now() < end; std::this_thread::sleep_for(50ms)) {
    slowest = std::max(slowest, seconds_to_get(live, "/-/healthy"));
    most = std::max(most, memory_of(live.program().pid()));
  }
  for (std::jthread& client : clients) client.request_stop();
  clients.clear();
  fmt::print(
      "While 120 clients got {} reports, the slowest /-/healthy took {} (limit 0.2 s). Memory went from {} to at most {} "
      "(limit twice), and then to {}.\n",
      reports.load(), format_seconds(slowest), format_bytes(usual), format_bytes(most),
      format_bytes(memory_of(live.program().pid())));
  return slowest <= 0.2 && most <= 2 * usual;
}

}  // namespace
}  // namespace heapsoak::test

int main(int count, char** arguments) try {
  using namespace heapsoak::test;
  const int cells = count > 1 ? std::stoi(arguments[1]) : 1000;
  std::string config = "workloads:\n";
  for (std::size_t index = 0; index < cells / every_allocator.size(); ++index)
    config += fmt::format("  - {{name: w{}, builtin: parser, rate: 1}}\n", index);
  LiveSoak live("serve", config);
  const bool is_cheap = scraping_is_cheap(live, cells, count > 2 ? std::stoi(arguments[2]) : 120);
  const bool is_healthy = stays_healthy_in_a_rush(live);
  live.stop(SIGTERM);
  return is_cheap && is_healthy ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
