// What watching a program costs, with stacks on. The CPU time is that of the program and all of heapsoak,
// from its start to its reports. Usage: bench_probe [loop|floor|ways|programs] [ALLOCATOR...]
#include <fmt/format.h>

#include "base/text.hpp"
#include "config/files/find_allocator.hpp"
#include "support/ratio.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

constexpr long pairs = 100'000'000;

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

bool watching_is_cheap(const std::string& allocator, const std::string& way, const Words& command,
                       long allocations, int runs) {
  return compare(
      fmt::format("watched over bare, {}, {}", allocator, way), allocator == "glibc" ? 1.25 : 1.6,
      [&] { return cpu_when_watched(allocator, command, allocations); },
      [&] { return cpu_of(preloading(allocator), command); }, runs);
}

// The CPU of each command over that of the first, as the least of so many interleaved runs.
Words row_of_ratios(const std::string& name, const std::vector<std::function<double()>>& ways,
                    std::size_t runs) {
  std::vector<double> least(ways.size(), HUGE_VAL);
  for (std::size_t run = 0; run < runs * ways.size(); ++run)
    least[run % ways.size()] = std::min(least[run % ways.size()], ways[run % ways.size()]());
  Words row{name, format_seconds(least[0])};
  for (const double seconds : std::span(least).subspan(1))
    row.push_back(fmt::format("{:.2f}", seconds / least[0]));
  return row;
}

void show_floor(const Words& allocators) {
  const Sandbox folder;
  std::vector<Words> rows{{"allocator", "bare", "passed on", "counted", "with live bytes", "heapsoak"}};
  for (const std::string& allocator : allocators) {
    std::vector<std::function<double()>> ways{[&] { return cpu_of(preloading(allocator), loop(1, pairs)); }};
    for (const char* step : {"0", "1", "2"}) {
      const std::string library = folder / (allocator + step + ".so");
      compile_library(folder, {"-O2", "-D_GNU_SOURCE", fmt::format("-DSTEP={}", step),
                               fmt::format("-DIS_GLIBC={:d}", allocator == "glibc"),
                               source_dir() / "tests/bench/programs/probe_floor.c", "-o", library});
      Words preload = preloading(allocator);
      preload.back().insert(preload.back().find('=') + 1, library + " ");
      ways.emplace_back([preload] { return cpu_of(preload, loop(1, pairs)); });
    }
    ways.emplace_back([&] { return cpu_when_watched(allocator, loop(1, pairs), pairs); });
    rows.push_back(row_of_ratios(allocator, ways, 7));
  }
  fmt::print("CPU over bare:\n{}", format_table(rows, "lrrrrr"));
}

// These have no target.
void show_other_ways(const std::string& allocator) {
  watching_is_cheap(allocator, "two threads", loop(2, pairs / 2), pairs / 2, 3);
  for (const char* way : {"new", "calloc", "realloc"})
    watching_is_cheap(allocator, way, {test_program("replace_objects"), way, std::to_string(pairs / 4)},
                      pairs / 4, 3);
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
               "300000", "-P", "32"});
  run_program({"redis-cli", "-s", socket, "shutdown"});
  return server.wait().cpu_seconds;
}

// One process each, since heaptrack follows no child. The least of three runs.
void show_programs() {
  const std::string compiler(trim(run_program({"g++", "-print-prog-name=cc1plus"}).out));
  const std::string system(trim(run_program({"g++", "-print-multiarch"}).out));
  const auto job = [](const Words& command) {
    return [command](const Words& tool) { return cpu_of(tool, command); };
  };
  const std::vector<std::pair<std::string, std::function<double(const Words&)>>> programs{
      {"the loop", job(loop(1, pairs / 20))},
      {"Redis", cpu_of_redis},
      {"cc1plus", job({compiler, "-quiet", "-imultiarch", system, "-D_GNU_SOURCE", "-std=c++20", "-O2", "-o",
                       "out.s", source_dir() / "tests/programs/watched.cpp"})},
      {"Python", job({"/usr/bin/python3", source_dir() / "tests/bench/programs/json_job.py"})}};
  const std::string preload = preloading("jemalloc").back();
  const std::array<Words, 4> tools{
      Words{"env", preload},
      heapsoak_command({"exec", "--allocators", "jemalloc", "--listen", "off", "--out", "out", "--"}),
      Words{"env", preload, "heaptrack"}, Words{"env", preload, "MALLOC_CONF=prof:true,prof_final:true"}};
  std::vector<Words> rows{{"program", "bare", "heapsoak", "heaptrack", "jemalloc's profiler"}};
  for (const auto& [name, cpu_under] : programs) {
    std::vector<std::function<double()>> ways;
    ways.reserve(tools.size());
    for (const Words& tool : tools) ways.emplace_back(std::bind_front(cpu_under, tool));
    rows.push_back(row_of_ratios(name, ways, 3));
  }
  fmt::print("CPU over bare, all under jemalloc:\n{}", format_table(rows, "lrrrr"));
}

}  // namespace
}  // namespace heapsoak::test

int main(int argc, char** argv) try {
  using namespace heapsoak::test;
  const std::string part = argc > 1 ? argv[1] : "loop";
  if (part == "programs") return show_programs(), 0;
  const Words allocators = argc > 2 ? Words(argv + 2, argv + argc) : every_allocator;
  if (part == "floor") return show_floor(allocators), 0;
  bool met = true;
  for (const std::string& allocator : allocators) {
    if (part == "ways") show_other_ways(allocator);
    if (part != "ways") met = watching_is_cheap(allocator, "malloc", loop(1, pairs), pairs, 11) && met;
  }
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
