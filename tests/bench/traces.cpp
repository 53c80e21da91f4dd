// What recording and replaying cost, and how true a replay is. Usage: bench_traces
// [record|replay|redis|length]...
#include <fstream>
#include <random>

#include "base/text.hpp"
#include "support/ratio.hpp"
#include "support/soak.hpp"
#include "support/traces.hpp"

namespace heapsoak::test {
namespace {

Outcome succeed(const Sandbox& folder, const std::string& line) {
  Outcome outcome =
      run_program({"env", "HEAPSOAK=" + heapsoak_command({}).front(), "bash", "-ec", line}, folder.path());
  if (outcome.status != 0) fail("{} failed: {}", line, outcome.err);
  return outcome;
}

std::string loop(int threads, long pairs) {
  return fmt::format("{} {} {}", test_program("replace_blocks"), threads, pairs / threads);
}

// The CPU time is that of the program and its recorder.
bool recording_is_cheap(int threads) {
  constexpr long pairs = 5'000'000;
  const Sandbox folder;
  const Words recorders{"", "$HEAPSOAK record -o t -- ", "heaptrack -o h ", "heaptrack --raw -o h "};
  std::vector<double> least(recorders.size(), HUGE_VAL);
  for (int run = 0; run < 3; ++run) {
    for (std::size_t index = 0; index < recorders.size(); ++index)
      least[index] =
          std::min(least[index], succeed(folder, recorders[index] + loop(threads, pairs)).cpu_seconds);
  }
  const trace::Summary summary = summary_of(folder / "t");
  const auto events = static_cast<double>(summary.totals.requests);
  const double added = least[1] - least[0];
  const double bytes = static_cast<double>(summary.bytes) / events;
  fmt::print(
      "record, {}: adds {} an event: {:.3f} of what heaptrack adds (limit 0.12), and {:.3f} of what it adds "
      "with --raw; {:.2f} bytes an event (limit 2)\n",
      format_count(threads, "thread"), format_seconds(added / events), added / (least[2] - least[0]),
      added / (least[3] - least[0]), bytes);
  return events > 1.99 * pairs && added <= 0.12 * (least[2] - least[0]) && bytes <= 2;
}

// One lap of the trace t. Gives the highest value of a column of its samples.
double replay_lap(const Sandbox& folder, const std::string& allocator, const std::string& column) {
  const std::uint64_t calls = std::bit_floor(summary_of(folder / "t").totals.requests / 1024);
  fs::remove_all(folder / "out");
  const SoakOutcome run = soak_in(folder, "workloads: [{name: w, trace: t}]",
                                  fmt::format("--allocators {} --calls {}", allocator, calls));
  if (run.cell("w", allocator).at("replay").at("laps") != 1) fail("that was not one lap: {}", run.out);
  return std::stod(sql(
      folder, fmt::format("SELECT max({}) FROM samples JOIN processes ON process = id WHERE role = 'timed'",
                          column)));
}

// The replay's time is all that it spent in turns, with unpacking.
bool replay_is_fast() {
  const Sandbox folder;
  const std::string program = loop(1, 20'000'000);
  succeed(folder, "$HEAPSOAK record -o t -- " + program);
  return compare(
      "a replay over its loop", 2, [&] { return replay_lap(folder, "glibc", "running_ns") / 1e9; },
      [&] { return time_of([&] { succeed(folder, program); }); });
}

// What Redis held is the kernel's count of its anonymous memory, when it is fullest.
bool redis_is_true_to_life(const std::string& allocator, const std::string& library) {
  const Sandbox folder;
  const double held = 1024 * std::stod(succeed(folder, "LIBRARY=" + library + R"(
    $HEAPSOAK record -o t -- env LD_PRELOAD=$LIBRARY redis-server --port 0 --unixsocket ./socket --pidfile pid --save '' >/dev/null &
    until redis-cli -s ./socket ping >/dev/null 2>&1; do sleep 0.02; done
    for bytes in 30 700 150; do
      redis-benchmark -s ./socket -t set,get,lpush,sadd,hset,zadd -r 200000 -n 100000 -P 16 -d $bytes -q >/dev/null
    done
    awk '/^RssAnon/ { print $2 }' /proc/$(cat pid)/status
    redis-cli -s ./socket shutdown; wait $!)")
                                           .out);
  const double replayed = replay_lap(folder, allocator, "held_bytes");
  fmt::print("Redis under {}: held {}, and a lap of its {} holds {}: {:+.1f}% (limit 15%)\n", allocator,
             format_bytes(held), format_count(summary_of(folder / "t").totals.requests, "request"),
             format_bytes(replayed), 100 * (replayed / held - 1));
  return std::abs(replayed / held - 1) <= 0.15;
}

// The peaks of import and replay, for 100,000 live blocks at addresses that never repeat.
std::array<double, 2> peaks_at(std::uint64_t events) {
  const Sandbox folder;
  std::ofstream log(folder / "log");
  std::mt19937_64 random(1);
  std::vector<std::uint64_t> live(100'000);
  for (std::uint64_t next = 1; next <= events / 2; ++next) {
    const std::uint64_t old = std::exchange(live[random() % live.size()], 16 * next);
    log << fmt::format("1: free {:#x}\n1: malloc {:#x} {}\n", old, 16 * next, 16 + random() % 256);
  }
  log.close();
  return {1024 * std::stod(succeed(folder, "command time -f %M $HEAPSOAK import log -o t --force").err),
          replay_lap(folder, "glibc", "peak_resident_bytes")};
}

bool memory_follows_live_blocks() {
  const auto short_peaks = peaks_at(3'000'000);
  const auto long_peaks = peaks_at(30'000'000);
  bool met = true;
  for (const std::size_t index : {0, 1}) {
    fmt::print("{}: {} for 3 million events, and {} for 30 million (limit 1.1 times)\n",
               index == 0 ? "import" : "replay", format_bytes(short_peaks[index]),
               format_bytes(long_peaks[index]));
    met = met && long_peaks[index] <= 1.1 * short_peaks[index];
  }
  return met;
}

std::vector<bool> measure(const std::string& part) {
  if (part == "record") return {recording_is_cheap(1), recording_is_cheap(2)};
  if (part == "replay") return {replay_is_fast()};
  if (part == "redis")
    return {redis_is_true_to_life("jemalloc", "libjemalloc.so.2"),
            redis_is_true_to_life("glibc", "libc.so.6")};
  if (part == "length") return {memory_follows_live_blocks()};
  fail("there is no part '{}'", part);
}

}  // namespace
}  // namespace heapsoak::test

int main(int argc, char** argv) try {
  using namespace heapsoak::test;
  bool met = true;
  for (const std::string& part :
       argc > 1 ? Words(argv + 1, argv + argc) : Words{"record", "replay", "redis", "length"}) {
    for (const bool each : measure(part)) met = met && each;
  }
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
