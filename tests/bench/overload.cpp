// How often `slowdown` is wrong on a machine that has three times as much to do as it has cores.
// Usage: bench_overload healthy|planted [FIRST_SEED [SOAKS]]
#include <atomic>
#include <cstring>
#include <list>
#include <mutex>
#include <thread>

#include "base/error.hpp"
#include "base/text.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

const unsigned cores = std::thread::hardware_concurrency();

// For each core, one and a half compilers and as many threads that move 64 MiB.
class Overload {
 public:
  Overload() {
    folder_.write(
        "a.cpp",
        "#include <regex>\nbool f(const char* text) { return std::regex_match(text, std::regex(text)); }\n");
    for (unsigned made = 0; made < 3 * cores / 2; ++made) {
      compilers_.emplace_back(Words{"sh", "-c", "while g++ -O2 -pipe -S a.cpp -o /dev/null; do :; done"},
                              folder_.path());
      movers_.emplace_back([](const std::stop_token& stop) {
        std::vector<char> memory(64 * mib);
        while (!stop.stop_requested()) std::memmove(memory.data() + 64, memory.data(), memory.size() - 64);
      });
    }
  }

 private:
  Sandbox folder_;
  std::list<Program> compilers_;
  std::list<std::jthread> movers_;
};

struct Tally {
  int cells = 0;
  int named = 0;
  int inconclusive = 0;
  int unjudged = 0;
  int tested = 0;
};

// Each soak has five cells. Two soaks run for each core.
std::map<std::string, Tally> run_soaks(int first_seed, int soaks, const Words& workloads,
                                       const std::string& flags, bool are_planted) {
  const Overload overload;
  std::map<std::string, Tally> tallies;
  std::mutex counting;
  std::atomic<int> next = 0;
  const auto count = [&](const SoakOutcome& run) {
    const std::lock_guard lock(counting);
    for (const Json& cell : run.cells()) {
      Tally& tally = tallies[are_planted ? cell["workload"].get<std::string>() : "healthy"];
      const bool is_named = std::ranges::count(kinds(cell), "slowdown") > 0;
      const bool is_in_doubt = cell["inconclusive_because"].dump().find("slowdown") != std::string::npos;
      ++tally.cells;
      tally.named += is_named ? 1 : 0;
      tally.inconclusive += is_in_doubt ? 1 : 0;
      tally.unjudged += cell["notes"].dump().find("Slowdown is not judged") != std::string::npos ? 1 : 0;
      tally.tested += cell.dump().find("further turns") != std::string::npos ? 1 : 0;
      if (is_named == are_planted && !is_in_doubt) continue;
      fmt::print("{} on {}: {} {} {}\n", cell["workload"].dump(), cell["allocator"].dump(),
                 cell["findings"].dump(), cell["inconclusive_because"].dump(), cell["notes"].dump());
    }
  };
  std::vector<std::jthread> lanes(2 * cores);
  for (std::jthread& lane : lanes) {
    lane = std::jthread([&] {
      for (int index = next++; index < soaks; index = next++)
        count(soak(
            fmt::format("seed: {}\nworkloads:\n{}", first_seed + index, workloads[index % workloads.size()]),
            flags));
    });
  }
  lanes.clear();
  fmt::print("The load average is {}.\n", split(read_file("/proc/loadavg", kib), ' ').front());
  for (const auto& [name, tally] : tallies) {
    fmt::print(
        "{}: of {} cells, {} got a slowdown and {} were in doubt of one. {} were tested, and {} had too few "
        "comparisons.\n",
        name, tally.cells, tally.named, tally.inconclusive, tally.tested, tally.unjudged);
  }
  return tallies;
}

bool healthy_cells_get_none(int first_seed, int soaks) {
  const Words workloads{"  - {name: parser, builtin: parser}\n",
                        "  - {name: cache, builtin: cache, params: {entries: 2000}}\n",
                        "  - {name: handover, builtin: handover}\n",
                        "  - {name: compute, builtin: compute}\n",
                        scenario("heaps", "churn"),
                        scenario("heaps", "sawtooth", 9000),
                        scenario("heaps", "fill-and-stop", 20000),
                        scenario("heaps", "large-set", 20000),
                        scenario("ageing", "rare-work", 2000),
                        scenario("ageing", "rare-work", 100, "rate: 2000")};
  return run_soaks(first_seed, soaks, workloads, "--duration 30s", false).at("healthy").named == 0;
}

bool planted_cells_never_pass(int first_seed, int soaks) {
  constexpr long calls = 150'000;
  const auto tallies =
      run_soaks(first_seed, soaks,
                {scenario("ageing", "work-steps-up", calls), scenario("ageing", "work-climbs", calls),
                 scenario("ageing", "rare-work-climbs", calls)},
                fmt::format("--calls {}", calls), true);
  return std::ranges::all_of(tallies, [](const auto& each) {
    const Tally& tally = each.second;
    return tally.named + tally.inconclusive == tally.cells && 10 * tally.named >= 9 * tally.cells;
  });
}

}  // namespace
}  // namespace heapsoak::test

int main(int count, char** arguments) try {
  using namespace heapsoak::test;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::string which = count > 1 ? arguments[1] : "";
  const int seed = count > 2 ? std::stoi(arguments[2]) : 1;
  const int soaks = count > 3 ? std::stoi(arguments[3]) : which == "healthy" ? 80 : 18;
  if (which == "healthy") return healthy_cells_get_none(seed, soaks) ? 0 : 1;
  if (which == "planted") return planted_cells_never_pass(seed, soaks) ? 0 : 1;
  heapsoak::fail("give healthy or planted");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
