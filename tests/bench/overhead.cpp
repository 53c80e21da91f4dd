// What the harness itself costs: in a timed call, in a whole run, on the measured heap, and in the
// supervisor. Usage: bench_overhead [SECONDS], which is how long the supervisor is watched.
#include <dlfcn.h>

#include <csignal>
#include <thread>

#include "base/histogram.hpp"
#include "base/proc.hpp"
#include "support/ratio.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

// The floor: one indirect call, one reading of the clock and one histogram update. Gives CPU seconds.
template <ClockKind clock>
double bare_loop(std::int64_t calls) {
  static std::array<volatile std::uint64_t, latency_bucket_count> counts;
  const auto call = reinterpret_cast<int (*)(void*, const void*, std::size_t)>(
      ::dlsym(::dlopen(test_module("empty").c_str(), RTLD_NOW), "heapsoak_call"));
  const std::clock_t began = std::clock();
  for (std::uint64_t start = read_ticks<clock>(); calls > 0; --calls) {
    call(nullptr, "", 0);
    const std::uint64_t end = read_ticks<clock>();
    volatile std::uint64_t& count = counts[latency_bucket(end - start)];
    count = count + 1;
    start = end;
  }
  return static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC;
}

double floor_seconds(std::int64_t calls) {
  static const bool by_cycles = choose_call_clock().kind == ClockKind::cycle_counter;
  return by_cycles ? bare_loop<ClockKind::cycle_counter>(calls) : bare_loop<ClockKind::monotonic>(calls);
}

SoakOutcome empty_run(const std::string& flags) {
  SoakOutcome run = soak(module_config("empty"), "--checks budget " + flags);
  if (run.status != 0) fail("the run did not pass: {}{}", run.out, run.err);
  return run;
}

// One call's end is the next one's start, so an empty call's mean time is the whole cost of the loop.
bool timing_is_near_the_floor() {
  return compare(
      "timing a call, against the floor", 1.25,
      [] {
        return empty_run("--calls 5000000 --allocators glibc")
            .cell("empty")["latency_seconds"]["mean"]
            .get<double>();
      },
      [] { return floor_seconds(5'000'000) / 5e6; });
}

bool whole_run_is_near_four_floors() {
  return compare(
      "CPU of a run of 4 x 20 million calls", 1.6,
      [] { return empty_run("--calls 20000000 --allocators glibc,jemalloc,mimalloc,tcmalloc").cpu_seconds; },
      [] { return 4 * floor_seconds(20'000'000); });
}

// On a free schedule the timed process itself is counted.
bool harness_allocates_nothing() {
  std::int64_t allocations = 0;
  const SoakOutcome run = soak(module_config("empty", "schedule: free"), "--calls 1000000");
  for (const Json& cell : run.cells()) allocations += cell["allocations"].get<std::int64_t>();
  fmt::print("allocations by the harness in {} x 1 million calls: {} (limit 0)\n", run.cells().size(),
             allocations);
  return allocations == 0;
}

bool supervisor_is_light(const std::string& command, const std::string& more, int seconds) {
  std::string config = fmt::format("duration: {}s\nworkloads:\n", seconds + 30);
  for (int i = 0; i < 8; ++i) config += fmt::format("  - {{name: cache-{}, builtin: cache, {}}}\n", i, more);
  LiveSoak live(command, config);
  const std::string process = fmt::format("/proc/{}/", live.program().pid());
  const auto cpu_seconds = [&] { return std::stod(try_read_file(process + "schedstat").value()) / 1e9; };
  const double before = cpu_seconds();
  const double watched = time_of([&] {
    for (int scrape = 0; scrape < seconds / 5; ++scrape) {
      std::this_thread::sleep_for(std::chrono::seconds(5));
      live.metrics();
    }
  });
  const double share = (cpu_seconds() - before) / watched;
  const std::int64_t peak =
      parse_memory_status(try_read_file(process + "status").value()).value().peak_resident;
  fmt::print(
      "supervisor of {} cells ({}, {}), scraped every 5 s: {:.2f}% of a core (limit 3.5, aim 2), {} (limit 64 MiB)\n",
      live.stop(SIGTERM).cells().size(), command, more, 100 * share, format_bytes(static_cast<double>(peak)));
  return share <= 0.035 && peak <= static_cast<std::int64_t>(64 * mib);
}

}  // namespace
}  // namespace heapsoak::test

int main(int argc, char** argv) try {
  using namespace heapsoak::test;
  const int seconds = argc > 1 ? std::stoi(argv[1]) : 120;
  const std::array met{timing_is_near_the_floor(), whole_run_is_near_four_floors(),
                       harness_allocates_nothing(), supervisor_is_light("run", "schedule: rounds", seconds),
                       supervisor_is_light("serve", "rate: 100", seconds)};
  return std::ranges::count(met, false) == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
