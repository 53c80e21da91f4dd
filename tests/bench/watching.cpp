// Measures `watch`. Usage: bench_watching accuracy [LOADER...] | cost [SECONDS] | throughput [PAIRS]
// With LOADER, such as another glibc's ld.so and its flags, the watched program is started through that.
#include <fmt/core.h>

#include <cmath>
#include <csignal>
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

bool measure_cost(const std::string& seconds) {
  const RunningService service({test_program("watched"), "large", "4096"});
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
  fmt::print(
      "A process of 4 GiB: a first look after {:.2f} s (target 2), {} samples, {:.2f}% of a core (target 1%), and {} at the peak (target 64 MiB). Exit status {}.\n",
      first_look, trim(sql(folder, "SELECT count(*) FROM samples")), share,
      format_bytes(static_cast<double>(peak)), outcome.status);
  return first_look <= 2 && share <= 1 && peak < std::int64_t{64 * mib};
}

// memcached has glibc's heap, so all of it is read. Each watch is new, and so at its busiest.
bool measure_throughput(int pairs) {
  const std::string port = std::to_string(hold_port().number);
  const RunningService server(
      {"sh", "-c", "echo; exec memcached -u nobody -l 127.0.0.1 -t 1 -m 512 -p " + port});
  const auto seconds_of_load = [&] {
    const Duration start = monotonic_now();
    if (run_program({"python3", source_dir() / "tests/bench/programs/memcached_load.py", port}).status != 0)
      throw std::runtime_error("the load failed");
    return to_seconds(monotonic_now() - start);
  };
  std::this_thread::sleep_for(std::chrono::seconds(1));
  seconds_of_load();
  std::vector<double> ratios;
  for (int pair = 0; pair < pairs; ++pair) {
    std::array<double, 2> seconds{};
    for (const int is_watched : {pair % 2, 1 - pair % 2}) {
      const Sandbox folder;
      std::optional<Program> watch;
      if (is_watched != 0)
        watch.emplace(heapsoak_command({"watch", server.id(), "--listen", "off", "--out", "out"}),
                      folder.path());
      eventually([&] { return !watch || !watch->out().empty(); });
      seconds.at(is_watched) = seconds_of_load();
    }
    ratios.push_back(seconds[0] / seconds[1]);
  }
  std::ranges::sort(ratios);
  fmt::print(
      "A watched memcached has {:.3f} of the throughput (target 0.98). The middle half of {} pairs is from {:.3f} to {:.3f}.\n",
      *median_of(ratios), pairs, ratios[ratios.size() / 4], ratios[ratios.size() * 3 / 4]);
  return *median_of(ratios) >= 0.98;
}

}  // namespace
}  // namespace heapsoak::test

int main(int count, char** arguments) try {
  using namespace heapsoak::test;
  const std::string part = count > 1 ? arguments[1] : "accuracy";
  const Words rest(arguments + std::min(count, 2), arguments + count);
  if (part == "cost") return measure_cost(rest.empty() ? "600" : rest.front()) ? 0 : 1;
  if (part == "throughput") return measure_throughput(rest.empty() ? 30 : std::stoi(rest.front())) ? 0 : 1;
  return measure_accuracy(rest) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
