// How often whole soaks get the wrong verdict, alone and beside neighbours that arrive one by one.
// Usage: bench_verdicts healthy|planted [FIRST_SEED [SOAKS]]
#include <cstring>
#include <list>
#include <thread>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

// Another arrives each `interval`, up to three for each core. They compete for cores, caches and memory.
class Neighbours {
 public:
  explicit Neighbours(Duration interval) {
    const Duration start = monotonic_now();
    for (unsigned i = 1; i <= 3 * std::thread::hardware_concurrency(); ++i) {
      threads_.emplace_back([arrival = start + i * interval](const std::stop_token& stop) {
        while (!stop.stop_requested() && monotonic_now() < arrival)
          std::this_thread::sleep_for(std::chrono::milliseconds(10));
        std::vector<char> memory(64 * mib);
        while (!stop.stop_requested()) std::memmove(memory.data() + 64, memory.data(), memory.size() - 64);
      });
    }
  }

 private:
  std::list<std::jthread> threads_;
};

SoakOutcome soak_with(bool neighbours, int seed, const std::string& workload, const std::string& flags,
                      Duration expected) {
  std::optional<Neighbours> load;
  if (neighbours) load.emplace(expected / (3 * std::thread::hardware_concurrency() + 1));
  return soak(fmt::format("seed: {}\nworkloads:\n{}", seed, workload), flags);
}

bool healthy_soaks_pass(int first_seed, int soaks) {
  const Words workloads{"  - {name: parser, builtin: parser}\n",
                        "  - {name: indexed, builtin: parser, params: {variant: indexed}}\n",
                        "  - {name: cache, builtin: cache, params: {entries: 2000}}\n",
                        "  - {name: handover, builtin: handover}\n",
                        "  - {name: compute, builtin: compute}\n",
                        scenario("heaps", "churn"),
                        scenario("heaps", "wander"),
                        scenario("heaps", "sawtooth", 9000),
                        scenario("heaps", "fill-and-stop", 20000),
                        scenario("heaps", "large-set", 20000)};
  std::map<int, int> statuses;
  int judged_for_slowdown = 0;
  for (int i = 0; i < soaks; ++i) {
    const bool neighbours = i / 10 % 2 == 1;
    const std::string allocators = "glibc," + every_allocator[1 + (i + i / 20) % 4];
    const SoakOutcome run = soak_with(neighbours, first_seed + i, workloads[i % 10],
                                      "--duration 5s --allocators " + allocators, std::chrono::seconds(5));
    ++statuses[run.status];
    for (const Json& cell : run.cells()) judged_for_slowdown += cell["time_trend"] != "inconclusive" ? 1 : 0;
    if (run.status != 0)
      fmt::print("Seed {}{}:\n{}\n", first_seed + i, neighbours ? ", beside neighbours" : "", run.out);
  }
  fmt::print(
      "{} healthy soaks: {} passed, {} inconclusive, {} failed (limit 1 in 100). {} of {} cells were judged "
      "for slowdown.\n",
      soaks, statuses[0], statuses[3], statuses[1], judged_for_slowdown, 2 * soaks);
  return statuses[1] + statuses[2] <= soaks / 100;
}

struct Planted {
  const char* scenario;
  long n;
  const char* kind;
  bool glibc_only = false;
};

bool planted_faults_are_named(int first_seed, int soaks) {
  bool all_right = true;
  for (const Planted& planted : {Planted{"leak", 16, "leak"},
                                 {"tiny-leak", 100, "leak"},
                                 {"growing-buffer", 100, "leak"},
                                 {"doubling-vector", 200000, "leak"},
                                 {"map-pages", 64, "off_heap_growth"},
                                 {"static-pages", 64, "off_heap_growth"},
                                 {"aligned-churn", 0, "fragmentation", true},
                                 {"slow-down", 10, "slowdown"}}) {
    std::array<int, 2> right{};
    std::array<int, 2> cells{};
    for (int i = 0; i < soaks; ++i) {
      const bool of_time = std::string_view(planted.kind) == "slowdown";
      const SoakOutcome run =
          soak_with(i % 2 == 1, first_seed + i, scenario("heaps", planted.scenario, planted.n),
                    of_time ? "--calls 100000" : "--calls 200000", std::chrono::seconds(of_time ? 20 : 2));
      for (const Json& cell : run.cells()) {
        const bool affected = !planted.glibc_only || cell["allocator"] == "glibc";
        Words found = kinds(cell);
        if (affected && !of_time) std::erase(found, "slowdown");
        ++cells.at(i % 2);
        if (found == (affected ? Words{planted.kind} : Words{})) {
          ++right.at(i % 2);
        } else {
          fmt::print("Seed {}, {}: [{}] {}\n", first_seed + i, cell["allocator"].dump(), join(found, ", "),
                     cell["notes"].dump());
        }
      }
    }
    fmt::print("{:<16} {:<16} right in {} of {} cells alone, {} of {} beside neighbours\n", planted.scenario,
               planted.kind, right[0], cells[0], right[1], cells[1]);
    all_right = all_right && right == cells;
  }
  return all_right;
}

}  // namespace
}  // namespace heapsoak::test

int main(int argc, char** argv) try {
  using namespace heapsoak::test;
  const Words words(argv + 1, argv + argc);
  if (words.empty() || (words[0] != "healthy" && words[0] != "planted"))
    heapsoak::fail("Usage: bench_verdicts healthy|planted [FIRST_SEED [SOAKS]]");
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const auto number = [&](std::size_t index, int fallback) {
    return index < words.size() ? std::stoi(words[index]) : fallback;
  };
  const bool met = words[0] == "healthy" ? healthy_soaks_pass(number(1, 1), number(2, 100))
                                         : planted_faults_are_named(number(1, 1), number(2, 4));
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
