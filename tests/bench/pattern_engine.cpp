// What the pattern engine itself costs: time against a loop in C, memory for each block, and instructions
// for each block as a pool grows. The last needs valgrind, under which this program runs itself.
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/pattern/compiled_pattern.hpp"
#include "config/read_plan.hpp"
#include "pattern/engine.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

std::string workload(const std::string& name, const std::string& pool, const std::string& steps) {
  return fmt::format("  - {{name: {}, pattern: {{pools: {{a: {{{}}}}}, steps: {}}}}}\n", name, pool, steps);
}

SoakOutcome passing_run(const std::string& workloads, const std::string& flags) {
  SoakOutcome run = soak("jobs: 1\nworkloads:\n" + workloads, "--checks budget " + flags);
  if (run.status != 0) fail("the run did not pass: {}{}", run.out, run.err);
  return run;
}

// All sides take turns in each run, and the least of their mean times over 15 runs is compared.
bool is_near_the_loop_in_c() {
  const std::string pool = "count: 4096, size: 16..271";
  const std::string workloads = fmt::format("  - {{name: c, module: '{}'}}\n", test_module("replace_loop")) +
                                workload("replace", pool, "{replace: a, times: 1000}") +
                                workload("two-steps", pool, "{times: 1000, steps: [free: a, alloc: a]}");
  std::map<std::pair<std::string, std::string>, double> least;
  for (int round = 0; round < 15; ++round) {
    const SoakOutcome run = passing_run(workloads, "--calls 5000 --allocators glibc,mimalloc");
    for (const Json& cell : run.cells()) {
      double& time = least.try_emplace({cell["workload"], cell["allocator"]}, HUGE_VAL).first->second;
      time = std::min(time, cell["latency_seconds"]["mean"].get<double>());
    }
  }
  bool met = true;
  for (const auto& [allocator, limit] : std::map<std::string, double>{{"glibc", 1.25}, {"mimalloc", 1.5}}) {
    const double floor = least.at({"c", allocator});
    const double replace = least.at({"replace", allocator});
    fmt::print("{:<9} replace / C: {} / {} = {:.2f} (limit {}); as a free step and an alloc step: {:.2f}\n",
               allocator, format_seconds(replace), format_seconds(floor), replace / floor, limit,
               least.at({"two-steps", allocator}) / floor);
    met &= replace <= limit * floor;
  }
  return met;
}

// What jemalloc holds is found with mincore, so the rest does not rely on the engine's own figure.
bool memory_is_bounded() {
  constexpr double blocks = 2e6;
  const std::string pool = fmt::format("count: {}, size: 16", blocks);
  const SoakOutcome run = passing_run(
      fmt::format("  - {{name: empty, module: '{}'}}\n", test_module("empty")) +
          workload("random", pool, "{replace: a}") + workload("ordered", pool, "{replace: a, pick: oldest}") +
          workload("ordered-and-sized", pool + ", bytes: 1GiB", "{replace: a, pick: oldest}"),
      "--calls 3000000 --allocators jemalloc");
  const auto not_the_allocators = [&](const std::string& name) {
    const Json& account = run.cell(name, "jemalloc")["resident_account"];
    return account["harness_bytes"].get<double>() + account["outside_allocator_bytes"].get<double>();
  };
  bool met = true;
  for (const char* name : {"random", "ordered", "ordered-and-sized"}) {
    const double own = not_the_allocators(name) - not_the_allocators("empty");
    fmt::print("memory, {:<18} {} = {:.2f} bytes a block (limit 1 MiB + 24 a block)\n", name,
               format_bytes(own), own / blocks);
    met &= own <= mib + 24 * blocks;
  }
  return met;
}

void run_engine(const std::string& workloads, int calls) {
  const std::string packed = pattern::pack(parse_config("workloads:\n" + workloads, "bench")
                                               .workloads.front()
                                               .as_kind<PatternPlan>()
                                               ->compiled->program);
  pattern::Engine engine;
  bool good = engine.open(pattern::unpack(packed.data()), {}) && engine.prefill();
  while (good && calls-- > 0) good = engine.call();
  if (!good) fail("{}", engine.failure());
}

// Those inside Engine::call that are the engine's own, and not the allocator's.
double own_instructions(const std::string& workloads, int calls) {
  const Sandbox folder;
  const Outcome outcome =
      run_program({"valgrind", "--tool=callgrind", "--toggle-collect=heapsoak::pattern::Engine::call()",
                   "--compress-strings=no", "--compress-pos=no", "--callgrind-out-file=profile",
                   fs::read_symlink("/proc/self/exe"), workloads, std::to_string(calls)},
                  folder.path());
  if (outcome.status != 0) fail("valgrind failed: {}", outcome.err);
  double total = 0;
  bool is_ours = false;
  bool is_cost_of_a_callee = false;
  for (const std::string& line : split(folder.read("profile"), '\n')) {
    if (line.starts_with("fn=")) is_ours = line.find("heapsoak::") != std::string::npos;
    const bool is_cost =
        !line.empty() && line[0] >= '0' && line[0] <= '9' && line.find(' ') != std::string::npos;
    if (is_cost && is_ours && !is_cost_of_a_callee) total += std::stod(line.substr(line.find(' ')));
    is_cost_of_a_callee = line.starts_with("calls=");
  }
  if (total == 0) fail("the profile shows none of the engine's functions");
  return total;
}

bool instructions_do_not_grow() {
  struct Shape {
    const char* name;
    const char* pool;   // {0} is the count, and {1} the bytes of as many blocks
    const char* steps;  // allocates `count` blocks
  };
  constexpr int blocks = 400'000;
  bool met = true;
  for (const Shape& shape : std::vector<Shape>{
           {"random", "count: {0}, size: 16..271", "{{replace: a, times: {0}}}"},
           {"first in, first out", "count: {0}, size: 16..271", "{{replace: a, pick: oldest, times: {0}}}"},
           {"random and oldest", "count: {0}, size: 16..271",
            "{{times: {0}, steps: [free: a, alloc: a, {{free: a, pick: oldest, every: 9}}, {{alloc: a, "
            "every: 9}}]}}"},
           {"free all and fill", "count: {0}, size: 16..271", "[{{free: a, pick: all}}, fill: a]"},
           {"cache, log-uniform", "bytes: {1}, size: {{log: 16..1024}}", "{{alloc: a, times: {0}}}"}}) {
    const auto per_block = [&](int count) {
      return own_instructions(workload("w", fmt::format(fmt::runtime(shape.pool), count, count * 242),
                                       fmt::format(fmt::runtime(shape.steps), count)),
                              blocks / count) /
             blocks;
    };
    const double small = per_block(10'000);
    const double large = per_block(100'000);
    fmt::print(
        "instructions a block, {:<20} {:6.1f} at 10,000 blocks, {:6.1f} at 100,000: {:+.1f}% (limit 5%)\n",
        shape.name, small, large, 100 * (large / small - 1));
    met &= large <= 1.05 * small;
  }
  return met;
}

}  // namespace
}  // namespace heapsoak::test

int main(int argc, char** argv) try {
  using namespace heapsoak::test;
  if (argc == 3) {
    run_engine(argv[1], std::stoi(argv[2]));
    return 0;
  }
  bool met = is_near_the_loop_in_c();
  met &= memory_is_bounded();
  met &= instructions_do_not_grow();
  return met ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
