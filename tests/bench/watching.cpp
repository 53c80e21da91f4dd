// Measures `watch`. Usage: bench_watching accuracy [LOADER...] | cost|mappings [SECONDS] | throughput
// [SECONDS] With LOADER, such as another glibc's ld.so and its flags, the watched program is started through
// that.
#include <fmt/core.h>

#include <cmath>
#include <csignal>
#include <numeric>
#include <thread>

#include "base/clock.hpp"
#include "base/median.hpp"
#include "base/proc.hpp"
#include "base/text.hpp"
#include "support/http.hpp"
#include "support/running_service.hpp"

namespace heapsoak::test {
namespace {

bool measure_accuracy(Words command) {
  const Sandbox folder;
  command.insert(command.end(), {test_program("watched"), "threads", folder / "in-use"});
  const RunningService service(command);
  std::this_thread::sleep_for(std::chrono::seconds(3));
  watch_in(folder, {service.id(), "--duration", "20s"});
  const double truth = std::stod(folder.read("in-use"));
  std::vector<double> errors;
  const Words rows = split(trim(sql(folder, "SELECT ifnull(live_bytes, 0) FROM samples")), '\n');
  for (const std::string& row : rows) {
    if (row != "0") errors.push_back(100 * std::abs(std::stod(row) / truth - 1));
  }
  const double worst = errors.empty() ? 100 : std::ranges::max(errors);
  fmt::print(
      "{} of {} looks read the heap. Against mallinfo2's {}, the median is off by {:.2f}%, and the worst by {:.2f}% (target 2%).\n",
      errors.size(), rows.size(), format_bytes(truth), median_of(errors).value_or(100), worst);
  return worst <= 2;
}

bool measure_cost(const std::string& way, const std::string& amount, const std::string& seconds) {
  const double longest_first_look = way == "large" ? 2 : 2.5;
  const RunningService service({test_program("watched"), way, amount});
  const Sandbox folder;
  Program watch(heapsoak_command({"watch", service.id(), "--listen", "127.0.0.1:0", "--out", "out",
                                  "--duration", seconds + "s"}),
                folder.path());
  const Duration start = monotonic_now();
  eventually([&] { return !watch.out().empty(); });
  const double first_look = to_seconds(monotonic_now() - start);
  std::this_thread::sleep_for(from_seconds(0.95 * std::stod(seconds) - first_look));
  std::int64_t peak = 0;
  for (const pid_t pid : {watch.pid(), children_of(watch.pid()).at(0)})
    peak += parse_memory_status(read_file(fmt::format("/proc/{}/status", pid), mib)).value().peak_resident;
  const Outcome outcome = watch.wait();
  const double share = 100 * outcome.cpu_seconds / std::stod(seconds);
  const int samples =
      std::stoi(sql(folder, "SELECT count(*) FROM samples WHERE resident_bytes AND descriptors"));
  fmt::print(
      "A first look after {:.2f} s (limit {}), {} samples, {} of them with its parts, {:.2f}% of a core (target 1%), and {} at the peak (target 64 MiB). Exit status {}.\n",
      first_look, longest_first_look, samples, trim(sql(folder, "SELECT count(held_bytes) FROM samples")),
      share, format_bytes(static_cast<double>(peak)), outcome.status);
  return first_look <= longest_first_look && (way != "large" || samples >= 100) && share <= 1 &&
         peak < std::int64_t{64 * mib};
}

class Memcached {
 public:
  std::string id() const { return server_.id(); }

  double seconds_of_load() const {
    const Duration start = monotonic_now();
    if (run_program({"python3", source_dir() / "tests/bench/programs/memcached_load.py", port_}).status != 0)
      throw std::runtime_error("the load failed");
    return to_seconds(monotonic_now() - start);
  }

 private:
  std::string port_ = std::to_string(hold_port().number);
  RunningService server_{{"sh", "-c", "echo; exec memcached -u nobody -l 127.0.0.1 -t 1 -m 512 -p " + port_}};
};

// memcached has glibc's heap, so all of it is read. The load goes to two servers in turn, of which one is
// watched, and half-way the other. Looks are rare, so it is the sums that are compared.
bool measure_throughput(double seconds) {
  const std::array<Memcached, 2> servers;
  std::this_thread::sleep_for(std::chrono::seconds(1));
  for (const Memcached& server : servers) server.seconds_of_load();
  std::vector<double> losses;
  double watched_seconds = 0;
  double watchers_seconds = 0;
  for (const int watched : {0, 1}) {
    const Sandbox folder;
    Program watch(heapsoak_command({"watch", servers.at(watched).id(), "--listen", "off", "--out", "out"}),
                  folder.path());
    for (const Duration end = monotonic_now() + from_seconds(seconds / 2); monotonic_now() < end;) {
      std::array<double, 2> taken{};
      for (const std::size_t which : {losses.size() % 2, 1 - losses.size() % 2})
        taken.at(which) = servers.at(which).seconds_of_load();
      losses.push_back(taken.at(watched) - taken.at(1 - watched));
      watched_seconds += taken.at(watched);
    }
    watchers_seconds += watch.stop(SIGINT).cpu_seconds;
  }
  const double ratio = 1 - std::reduce(losses.begin(), losses.end()) / watched_seconds;
  const double error =
      std::sqrt(std::inner_product(losses.begin(), losses.end(), losses.begin(), 0.0)) / watched_seconds;
  fmt::print(
      "A watched memcached has {:.3f} of the throughput (target 0.98), with a standard error of {:.3f}, over {} pairs. The watch took {:.2f}% of a core, which slows both servers alike.\n",
      ratio, error, losses.size(), 100 * watchers_seconds / seconds);
  return ratio >= 0.98;
}

}  // namespace
}  // namespace heapsoak::test

int main(int count, char** arguments) try {
  using namespace heapsoak::test;
  const std::string part = count > 1 ? arguments[1] : "accuracy";
  const Words rest(arguments + std::min(count, 2), arguments + count);
  const std::string seconds = rest.empty() ? "600" : rest.front();
  if (part == "cost") return measure_cost("large", "4096", seconds) ? 0 : 1;
  if (part == "mappings") return measure_cost("mappings", "60000", seconds) ? 0 : 1;
  if (part == "throughput") return measure_throughput(std::stod(seconds)) ? 0 : 1;
  return measure_accuracy(rest) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
