// What a call costs through the runtime.
#include <barrier>
#include <list>
#include <numeric>
#include <thread>

#include "bench/runtime/tables.hpp"
#include "support/soak.hpp"

namespace heapsoak::worker::bench {
namespace {

template <typename Call>
void add_percentiles(Table& table, const std::string& row, const CallClock& clock, const Call& one_call) {
  const auto read = clock.kind == ClockKind::cycle_counter ? read_ticks<ClockKind::cycle_counter>
                                                           : read_ticks<ClockKind::monotonic>;
  std::vector<double> times(4000);
  for (double& time : times) {
    const std::uint64_t start = read();
    one_call();
    time = static_cast<double>(read() - start) * clock.seconds_per_tick;
  }
  std::ranges::sort(times);
  for (const int percent : {50, 95, 99})
    table.add(fmt::format("{}, p{}", row, percent), times[times.size() * percent / 100]);
  table.add(row + ", mean", std::reduce(times.begin(), times.end()) / static_cast<double>(times.size()));
}

template <typename Call>
double calls_per_second(std::uint32_t threads, const Call& one_call) {
  constexpr long calls_in_all = 2'000'000;
  Duration start{};
  std::barrier together(threads, [&]() noexcept { start = monotonic_now(); });
  std::list<std::jthread> callers;
  for (std::uint32_t thread = 0; thread < threads; ++thread) {
    callers.emplace_back([&, thread] {
      together.arrive_and_wait();
      time_each(calls_in_all / threads, [&] { one_call(thread); });
    });
  }
  callers.clear();
  return calls_in_all / to_seconds(monotonic_now() - start);
}

}  // namespace

bool latency() {
  const CallClock clock = choose_call_clock();
  Table untimed("An untimed call of 0 bytes", format_seconds);
  double excess = -HUGE_VAL;
  for (const std::string name : small_modules) {
    Hosted hosted(small_module(name));
    Caller& caller = hosted.registry.caller(0);
    const Raw raw(small_module(name).c_str());
    Table table(name + ", with a clock reading", format_seconds);
    for (int round = 0; round < rounds; ++round) {
      for (const std::size_t size : input_sizes) {
        const std::span<const std::uint8_t> input = input_of(size);
        add_percentiles(table, fmt::format("{} B hosted", size), clock,
                        [&] { call(caller, hosted.slot, input); });
        add_percentiles(table, fmt::format("{} B direct", size), clock, [&] { raw(input); });
      }
      untimed.add(name + " hosted",
                  time_each(2'000'000, [&, input = input_of(0)] { call(caller, hosted.slot, input); }));
      untimed.add(name + " direct", time_each(2'000'000, [&, input = input_of(0)] { raw(input); }));
    }
    table.print();
    excess = std::max(excess, untimed.median_excess(name + " hosted", name + " direct") * 1e9);
  }
  untimed.print();
  return target("ns over a direct call, at worst", excess, "at most 3", excess <= 3);
}

bool throughput() {
  Hosted hosted(small_module("fnv1a"), 16);
  const Raw raw(small_module("fnv1a").c_str());
  const std::span<const std::uint8_t> input = input_of(64);
  Table table("Calls a second of fnv1a, 64 B", format_number);
  for (int round = 0; round < rounds; ++round) {
    std::map<std::uint32_t, double> share_of_direct;
    for (const std::uint32_t threads : {1, 2, 4, 8, 16}) {
      const double ours = calls_per_second(
          threads, [&](std::uint32_t thread) { call(hosted.registry.caller(thread), hosted.slot, input); });
      const double direct = calls_per_second(threads, [&](std::uint32_t) { raw(input); });
      table.add(format_count(threads, "thread") + ", hosted", ours);
      table.add(format_count(threads, "thread") + ", direct", direct);
      share_of_direct[threads] = ours / direct;
    }
    table.add("scaling to 2, over that of direct calls", share_of_direct[2] / share_of_direct[1]);
  }
  table.print();
  const double scaling = table.median("scaling to 2, over that of direct calls");
  return target("Scaling", scaling, "at least 0.9", scaling >= 0.9);
}

bool exceptions() {
  Hosted hosted(test::test_module("throwing"));
  Caller& caller = hosted.registry.caller(0);
  const Raw raw(test::test_module("throwing").c_str());
  const std::span<const std::uint8_t> fatal = input_of(1);
  long caught = 0;
  Table table("Exceptions", format_seconds);
  for (int round = 0; round < rounds; ++round) {
    table.add("none thrown, hosted", time_each(2'000'000, [&] { call(caller, hosted.slot); }));
    table.add("none thrown, direct", time_each(2'000'000, [&] { raw({}); }));
    table.add("thrown, hosted",
              time_each(5000, [&] { caught += call(caller, hosted.slot, fatal) == threw_status ? 1 : 0; }));
    table.add("thrown, direct", time_each(5000, [&] {
                try {
                  raw(fatal);
                } catch (const std::exception&) {
                  ++caught;
                }
              }));
  }
  table.print();
  return caught == rounds * 10'000L;
}

// Both sides take a batch of blocks, and then give all of them back.
bool arena() {
  const Hosted hosted(small_module("add"));
  const heapsoak_host& host = hosted.loaded.instances[0].host;
  std::array<void* volatile, 256> blocks{};
  Table table("Allocations a second", format_number);
  for (int round = 0; round < rounds; ++round) {
    for (const std::size_t size : {64, 256, 1024, 65536}) {
      const std::string name = format_bytes(static_cast<double>(size));
      table.add(name + " from the arena", blocks.size() / time_each(2000, [&] {
                                            for (void* volatile& block : blocks)
                                              block = host.arena_alloc(&host, size, 16);
                                            host.arena_reset(&host);
                                          }));
      table.add(name + " from malloc", blocks.size() / time_each(100, [&] {
                                         for (void* volatile& block : blocks) block = std::malloc(size);
                                         for (void* block : blocks) std::free(block);
                                       }));
    }
  }
  table.print();
  return true;
}

}  // namespace heapsoak::worker::bench
