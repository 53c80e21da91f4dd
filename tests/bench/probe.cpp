// What watching a program costs, with stacks on. The CPU time is that of the program and all of heapsoak,
// from its start to its reports. Usage: bench_probe floor|ways [ALLOCATOR...] | programs [RUNS] | twin |
// idle AN_EARLIER_HEAPSOAK
#include <fmt/format.h>

#include "base/text.hpp"
#include "config/files/find_allocator.hpp"
#include "support/ratio.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

constexpr long pairs = 200'000'000;
constexpr double most_over_floor = 1.35;
constexpr double most_for_realloc = 1.2;
constexpr double most_for_realloc_of_tbb = 1.5;
constexpr double most_for_programs = 1.2;
constexpr double most_when_idle = 0.6;

Words loop(int threads, long pairs_in_all) {
  return {test_program("replace_blocks"), std::to_string(threads), std::to_string(pairs_in_all / threads)};
}

double cpu_of(Words before, const Words& command) {
  before.insert(before.end(), command.begin(), command.end());
  const Sandbox folder;
  const Outcome outcome = run_program(before, folder.path());
  // heapsoak's verdict on the job does not matter here.
  if (outcome.status != 0 && outcome.out.find("Verdict: ") == std::string::npos)
    fail("{} failed: {}", before.front(), outcome.err);
  return outcome.cpu_seconds;
}

Words preloading(const std::string& allocator) {
  const KnownAllocator* known = find_known_allocator(allocator);
  if (known == nullptr || !locate(*known)) fail("there is no allocator '{}'", allocator);
  return {"env", "LD_PRELOAD=" + locate(*known)->string()};
}

double cpu_when_watched(const std::string& allocator, const Words& command, long least_allocations) {
  const SoakOutcome run = exec("--allocators " + allocator, command);
  if (run.cells().at(0).at("allocations") < least_allocations) fail("not all was counted: {}", run.out);
  return run.cpu_seconds;
}

// The CPU of each way, as the least of so many interleaved runs.
std::vector<double> least_of(const std::vector<std::function<double()>>& ways, std::size_t runs) {
  std::vector<double> least(ways.size(), HUGE_VAL);
  for (std::size_t run = 0; run < runs * ways.size(); ++run)
    least[run % ways.size()] = std::min(least[run % ways.size()], ways[run % ways.size()]());
  return least;
}

Words row_of_ratios(const std::string& name, std::span<const double> seconds) {
  Words row{name, format_seconds(seconds[0])};
  for (const double each : seconds.subspan(1)) row.push_back(fmt::format("{:.2f}", each / seconds[0]));
  return row;
}

bool is_near_the_floor(const Words& allocators) {
  const Sandbox folder;
  bool met = true;
  std::vector<Words> rows{{"allocator", "bare", "counted", "with live bytes", "heapsoak"}};
  for (const std::string& allocator : allocators) {
    std::vector<std::function<double()>> ways{[&] { return cpu_of(preloading(allocator), loop(1, pairs)); }};
    for (const char* step : {"1", "2"}) {
      const std::string library = folder / (allocator + step + ".so");
      compile_library(folder, {"-O2", "-D_GNU_SOURCE", fmt::format("-DSTEP={}", step),
                               fmt::format("-DIS_GLIBC={:d}", allocator == "glibc"),
                               source_dir() / "tests/bench/programs/probe_floor.c", "-o", library});
      Words preload = preloading(allocator);
      preload.back().insert(preload.back().find('=') + 1, library + " ");
      ways.emplace_back([preload] { return cpu_of(preload, loop(1, pairs)); });
    }
    ways.emplace_back([&] { return cpu_when_watched(allocator, loop(1, pairs), pairs); });
    const std::vector<double> seconds = least_of(ways, 5);
    rows.push_back(row_of_ratios(allocator, seconds));
    met = met && seconds[3] <= most_over_floor * seconds[2];
  }
  fmt::print("CPU over bare (limit {} times that with live bytes):\n{}", most_over_floor,
             format_table(rows, "lrrrr"));
  return met;
}

bool other_ways_cost_as_little(const Words& allocators) {
  constexpr long count = pairs / 2;
  const auto objects = [](const char* way) {
    return Words{test_program("replace_objects"), way, std::to_string(count)};
  };
  bool met = true;
  std::vector<Words> rows{{"allocator", "malloc", "two threads", "new", "calloc", "realloc"}};
  for (const std::string& allocator : allocators) {
    std::vector<double> ratios;
    Words& row = rows.emplace_back(Words{allocator});
    for (const Words& command :
         {loop(1, count), loop(2, count), objects("new"), objects("calloc"), objects("realloc")}) {
      const std::vector<double> seconds =
          least_of({[&] { return cpu_of(preloading(allocator), command); },
                    [&] { return cpu_when_watched(allocator, command, count); }},
                   3);
      row.push_back(fmt::format("{:.2f}", ratios.emplace_back(seconds[1] / seconds[0])));
    }
    // Most of these stay in place under tbb, which takes it far less time than a malloc.
    met = met &&
          ratios.back() <= (allocator == "tbb" ? most_for_realloc_of_tbb : most_for_realloc) * ratios.front();
  }
  fmt::print("CPU over bare (limit for realloc: {} times malloc's, or {} under tbb):\n{}", most_for_realloc,
             most_for_realloc_of_tbb, format_table(rows, "lrrrrr"));
  return met;
}

// A soak makes each call twice, under its allocator and in the twin.
bool soak_is_near_its_two_loops() {
  const std::string config =
      "workloads: [{name: w, pattern: {pools: {a: {count: 4096, size: 16..271}}, steps: {replace: a, times: 1000}}}]";
  const auto soaked = [&] {
    const SoakOutcome run =
        soak(config, fmt::format("--checks budget --allocators mimalloc --calls {}", pairs / 1000));
    if (run.cells().at(0).at("allocations") != pairs) fail("not all was counted: {}", run.out);
    return run.cpu_seconds;
  };
  return compare(
      "a soak over its loops under mimalloc and glibc", 1.4, soaked,
      [] { return cpu_of(preloading("mimalloc"), loop(1, pairs)) + cpu_of({}, loop(1, pairs)); }, 5);
}

bool idles_cheaply(const std::string& earlier) {
  const auto under = [](const std::string& heapsoak) {
    return [heapsoak] {
      return cpu_of({heapsoak, "exec", "--allocators", "glibc", "--duration", "10s", "--out", "out",
                     "--listen", "127.0.0.1:0", "--"},
                    {"sleep", "60"});
    };
  };
  return compare("10 s of sleep, over the earlier heapsoak's", most_when_idle,
                 under(heapsoak_command({}).front()), under(earlier), 3);
}

// The server's CPU and its tool's, for a fixed load. The client is no child of theirs.
double cpu_of_redis(Words before) {
  const Sandbox folder;
  const std::string socket = folder / "socket";
  before.insert(before.end(), {"redis-server", "--port", "0", "--unixsocket", socket, "--save", ""});
  Program server(before, folder.path());
  if (!eventually([&] { return run_program({"redis-cli", "-s", socket, "ping"}).status == 0; }))
    fail("Redis did not start: {}", server.err());
  run_program({"redis-benchmark", "-s", socket, "-t", "set,get,lpush,lpop,sadd,hset", "-r", "100000", "-n",
               "2500000", "-P", "32"});
  run_program({"redis-cli", "-s", socket, "shutdown"});
  return server.wait().cpu_seconds;
}

// Each takes 10 seconds or more.
bool programs_cost_little(std::size_t runs) {
  const std::string compiler(trim(run_program({"g++", "-print-prog-name=cc1plus"}).out));
  const std::string system(trim(run_program({"g++", "-print-multiarch"}).out));
  const auto job = [](const Words& command) {
    return [command](const Words& tool) { return cpu_of(tool, command); };
  };
  const std::vector<std::pair<std::string, std::function<double(const Words&)>>> programs{
      {"Redis", cpu_of_redis},
      {"cc1plus", job({compiler, "-quiet", "-imultiarch", system, "-D_GNU_SOURCE", "-std=c++20", "-O2", "-o",
                       "out.s", "-I", source_dir() / "daemon", source_dir() / "daemon/record/encoding.cpp"})},
      {"Python", job({"/usr/bin/python3", source_dir() / "tests/bench/programs/json_job.py", "700"})},
      {"Perl", job({"perl", source_dir() / "tests/bench/programs/hash_job.pl", "300"})}};
  const std::string preload = preloading("jemalloc").back();
  const std::array<Words, 3> tools{
      Words{"env", preload},
      heapsoak_command({"exec", "--allocators", "jemalloc", "--listen", "off", "--out", "out", "--"}),
      Words{"env", preload, "MALLOC_CONF=prof:true,prof_final:true"}};
  std::vector<Words> rows{{"program", "bare", "heapsoak", "jemalloc's profiler"}};
  bool met = true;
  for (const auto& [name, cpu_under] : programs) {
    std::vector<std::function<double()>> ways;
    ways.reserve(tools.size());
    for (const Words& tool : tools) ways.emplace_back(std::bind_front(cpu_under, tool));
    const std::vector<double> seconds = least_of(ways, runs);
    rows.push_back(row_of_ratios(name, seconds));
    met = met && seconds[1] <= most_for_programs * seconds[0];
  }
  fmt::print("CPU over bare, all under jemalloc (limit {}):\n{}", most_for_programs,
             format_table(rows, "lrrr"));
  return met;
}

}  // namespace
}  // namespace heapsoak::test

int main(int argc, char** argv) try {
  using namespace heapsoak::test;
  const std::string part = argc > 1 ? argv[1] : "floor";
  const Words rest(argv + std::min(argc, 2), argv + argc);
  const Words allocators = rest.empty() ? every_allocator : rest;
  if (part == "idle" && rest.empty()) heapsoak::fail("`idle` needs an earlier heapsoak to compare with");
  const bool met = part == "programs" ? programs_cost_little(rest.empty() ? 3 : std::stoul(rest[0]))
                   : part == "twin"   ? soak_is_near_its_two_loops()
                   : part == "idle"   ? idles_cheaply(rest[0])
                   : part == "ways"   ? other_ways_cost_as_little(allocators)
                                      : is_near_the_floor(allocators);
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
