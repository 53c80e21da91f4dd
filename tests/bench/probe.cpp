// What watching a program costs, with stacks on. The CPU time is that of the program and all of heapsoak,
// from its start to its reports. Usage: bench_probe [loop|ways|programs] [ALLOCATOR...]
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
    std::vector<double> least(tools.size(), HUGE_VAL);
    for (std::size_t run = 0; run < 3 * tools.size(); ++run)
      least[run % tools.size()] =
          std::min(least[run % tools.size()], cpu_under(tools.at(run % tools.size())));
    rows.push_back({name, format_seconds(least[0])});
    for (const double seconds : std::span(least).subspan(1))
      rows.back().push_back(fmt::format("{:.2f}", seconds / least[0]));
  }
  fmt::print("CPU over bare, all under jemalloc:\n{}", format_table(rows, "lrrrr"));
}

}  // namespace
}  // namespace heapsoak::test

int main(int argc, char** argv) try {
  using namespace heapsoak::test;
  const std::string part = argc > 1 ? argv[1] : "loop";
  if (part == "programs") return show_programs(), 0;
  bool met = true;
  for (const std::string& allocator : argc > 2 ? Words(argv + 2, argv + argc) : every_allocator) {
    if (part == "ways") show_other_ways(allocator);
    if (part != "ways") met = watching_is_cheap(allocator, "malloc", loop(1, pairs), pairs, 11) && met;
  }
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
