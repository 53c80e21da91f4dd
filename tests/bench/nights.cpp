// How often the regression gate is wrong. A night is 10 seconds of six cells, in a history, and its module's
// bytes differ from those of every other night, so the old build always runs again. Usage: bench_nights
// unchanged|wide|planted|smallest|pull-request [NIGHTS]
#include <mutex>
#include <thread>

#include "support/ratio.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

const std::string head = "duration: 10s\njobs: 1\nallocators: [glibc, jemalloc]\nworkloads:\n";
const std::string three_workloads =
    head + nightly_scenario("churn") + nightly_scenario("work") + nightly_scenario("hold");
const std::map<std::string, std::string> planted_measures{
    {"churn", "allocations_per_call"}, {"work", "p50"}, {"hold", "resident"}};

using TakeNight = std::function<void(const SoakOutcome&)>;

void run_history(const std::string& config, const Words& definitions, int nights, const TakeNight& take) {
  const Sandbox folder;
  folder.write("soak.yaml", config);
  const std::string line = "run soak.yaml --history h --listen off";
  build_nightly(folder);
  if (heapsoak_in(folder, line).status != 0) heapsoak_in(folder, "accept h");
  build_nightly(folder, definitions);
  const std::string module = folder.read("nightly.so");
  for (int night = 0; night < nights; ++night) {
    folder.write("nightly.so", module + std::to_string(night));
    take(heapsoak_in(folder, line));
  }
}

// Half of the nights have a core each. The others share each core with other nights, and with a neighbour
// that keeps moving 64 MiB.
void run_nights(const std::string& config, const Words& definitions, int nights, const TakeNight& take) {
  const int cores = static_cast<int>(std::thread::hardware_concurrency());
  std::mutex taking;
  for (const bool loaded : {true, false}) {
    const std::jthread neighbour([loaded](const std::stop_token& stop) {
      for (std::vector<char> bytes(64 * mib); loaded && !stop.stop_requested();)
        std::ranges::rotate(bytes, bytes.begin() + mib);
    });
    const int lanes = loaded ? 5 * cores / 2 : cores;
    std::vector<std::jthread> histories(lanes);
    for (int lane = 0; lane < lanes; ++lane) {
      histories[lane] = std::jthread([&, own = (nights / 2 + lane) / lanes] {
        run_history(config, definitions, own, [&](const SoakOutcome& outcome) {
          const std::lock_guard lock(taking);
          take(outcome);
          std::fputc(loaded ? ':' : '.', stderr);
        });
      });
    }
  }
}

Words failing_measures(const Json& cell) {
  Words found;
  for (const Json& finding : cell.at("findings")) {
    if (finding.at("allowed") == false)
      found.push_back(finding.at("measure").is_null() ? finding.at("kind") : finding.at("measure"));
  }
  return found;
}

// Three times the cells, in three times the time.
std::string nine_workloads() {
  std::string config = "duration: 30s" + head.substr(head.find('\n'));
  for (const int copy : {1, 2, 3}) {
    for (const char* scenario : {"churn", "work", "hold"})
      config +=
          fmt::format("  - {{name: {0}-{1}, module: nightly.so, params: {{do: {0}}}}}\n", scenario, copy);
  }
  return config;
}

bool unchanged(const std::string& config, int nights) {
  std::map<int, int> statuses;
  int cells = 0;
  int alarms = 0;
  run_nights(config, {}, nights, [&](const SoakOutcome& night) {
    ++statuses[night.status];
    for (const Json& cell : night.cells()) {
      ++cells;
      alarms += failing_measures(cell).empty() ? 0 : 1;
    }
    if (night.status != 0) fmt::print(stderr, "{}", night.out);
  });
  fmt::print(
      "\nOf {} unchanged nights {} failed and {} were inconclusive (limit 1 in 100); {} of {} cells failed\n",
      nights, statuses[1], statuses[3], alarms, cells);
  return 100 * (nights - statuses[0]) <= nights;
}

// By workload: the nights on which it was caught under every allocator, and under any.
std::map<std::string, std::pair<int, int>> count_catches(const std::string& config, const Words& definitions,
                                                         int nights) {
  std::map<std::string, std::pair<int, int>> catches;
  run_nights(config, definitions, nights, [&](const SoakOutcome& night) {
    std::map<std::string, int> cells;
    for (const Json& cell : night.cells()) {
      const std::string name = cell.at("workload");
      const Words measures = failing_measures(cell);
      cells[name] += static_cast<int>(
          std::ranges::count(measures, planted_measures.contains(name) ? planted_measures.at(name) : "p50"));
    }
    for (const auto& [name, caught] : cells) {
      catches[name].first += caught == 2 ? 1 : 0;
      catches[name].second += caught > 0 ? 1 : 0;
    }
  });
  for (const auto& [name, caught] : catches)
    fmt::print("\n{}: caught on {} of {} nights, and under both allocators on {}", name, caught.second,
               nights, caught.first);
  fmt::print("\n");
  return catches;
}

bool planted(int nights) {
  const auto catches =
      count_catches(three_workloads, {"-DMORE_ALLOCATIONS=1", "-DTIME=120", "-DMEMORY=120"}, nights);
  return std::ranges::all_of(catches,
                             [&](const auto& each) { return 100 * each.second.second >= 95 * nights; });
}

bool smallest(int nights) {
  std::string config = head;
  for (const int percent : {10, 12, 15})
    config += fmt::format(
        "  - {{name: '{0}% more work', module: nightly.so, params: {{do: work, n: {0}}}}}\n", percent);
  count_catches(config, {"-DTIME=200"}, nights);
  return true;
}

// The calls take a few milliseconds in all, so the whole time stands for what the gate adds.
bool pull_request() {
  const Sandbox folder;
  folder.write("soak.yaml", three_workloads);
  build_nightly(folder);
  heapsoak_in(folder, "run soak.yaml --history h --listen off --checks regression");
  double slowest = 0;
  for (const int more : {0, 1}) {
    build_nightly(folder, {fmt::format("-DMORE_ALLOCATIONS={}", more), "-DTIME=101"});
    const double seconds = time_of([&] {
      const SoakOutcome gate = heapsoak_in(folder,
                                           "run soak.yaml --checks budget,regression --calls 200 --history h "
                                           "--no-store --no-rerun --listen off");
      if (gate.status != more) fail("the gate gave {}: {}", gate.status, gate.out);
    });
    fmt::print("A gate that {} took {} (limit 2 s)\n", more == 0 ? "passes" : "fails",
               format_seconds(seconds));
    slowest = std::max(slowest, seconds);
  }
  return slowest < 2;
}

}  // namespace
}  // namespace heapsoak::test

int main(int count, char** arguments) try {
  using namespace heapsoak::test;
  const std::string which = count > 1 ? arguments[1] : "";
  const int nights = count > 2 ? std::stoi(arguments[2]) : 100;
  if (which == "unchanged") return unchanged(three_workloads, nights) ? 0 : 1;
  if (which == "wide") return unchanged(nine_workloads(), nights) ? 0 : 1;
  if (which == "planted") return planted(nights) ? 0 : 1;
  if (which == "smallest") return smallest(nights) ? 0 : 1;
  if (which == "pull-request") return pull_request() ? 0 : 1;
  heapsoak::fail("give unchanged, wide, planted, smallest or pull-request");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
