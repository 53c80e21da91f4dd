// What it costs to load, swap, hold and find modules.
#include <sys/resource.h>
#include <sys/wait.h>

#include <list>
#include <thread>

#include "base/proc.hpp"
#include "base/process.hpp"
#include "bench/runtime/tables.hpp"
#include "support/soak.hpp"

namespace heapsoak::worker::bench {
namespace {

// Sums the stages of many repeats, for one round of a table.
class Stages {
 public:
  void begin() { last_ = monotonic_now(); }
  void end(const char* stage) {
    const Duration took = monotonic_now() - last_;
    auto found = std::ranges::find(sums_, stage, &Sum::first);
    if (found == sums_.end()) found = sums_.insert(found, {stage, {}});
    found->second += took;
    begin();
  }

  double seconds(std::string_view prefix) const {
    Duration sum{};
    for (const auto& [stage, took] : sums_) sum += stage.starts_with(prefix) ? took : Duration{};
    return to_seconds(sum);
  }
  void add_to(Table& table, int repeats) const {
    for (const auto& [stage, took] : sums_) table.add(std::string(stage), to_seconds(took) / repeats);
  }

 private:
  using Sum = std::pair<std::string_view, Duration>;

  Duration last_{};
  std::vector<Sum> sums_;
};

void time_load(const std::string& file, Stages& stages) {
  std::array<Instance, 1> instances;
  Problem problem;
  stages.begin();
  std::optional<Module> module(std::in_place, copy_of(file), instances);
  stages.end("private copy");
  bool loaded = module->open(problem);
  stages.end("load: open");
  loaded = loaded && module->bind(problem);
  stages.end("load: bind");
  loaded = loaded && module->start(0, {0, 64 * mib}, problem);
  stages.end("load: set up");
  if (!loaded) fail("{}", problem.text());
  module->finish(0);
  module->unload();
  stages.end("unload: close and check");
  module.reset();
  stages.end("unload: drop the copy");
}

void time_raw_load(const char* file, Stages& stages, const char* opening, const char* closing) {
  stages.begin();
  std::optional<Raw> raw(std::in_place, file);
  stages.end(opening);
  raw.reset();
  stages.end(closing);
}

// In a child, so that no earlier load has left pages behind. The loader's and the runtime's own code, which
// all modules share, is made resident first.
template <typename Load>
double resident_after(const Load& load) {
  Pipe pipe;
  const pid_t child = ::fork();
  if (child == 0) {
    Raw(small_module("add").c_str())({});
    Hosted(small_module("add")).loaded.unload();
    [[maybe_unused]] const auto kept = load();
    const std::string rollup = try_read_file("/proc/self/smaps_rollup").value_or("");
    const auto bytes = static_cast<double>(proc_bytes(rollup, "Rss").value_or(0));
    ::_exit(::write(pipe.write.get(), &bytes, sizeof bytes) > 0 ? 0 : 1);
  }
  pipe.write = {};
  double bytes = 0;
  if (::read(pipe.read.get(), &bytes, sizeof bytes) <= 0 || bytes == 0)
    fail("a child could not tell its size");
  ::waitpid(child, nullptr, 0);
  return bytes;
}

std::list<Hosted> host_modules(std::size_t count, std::size_t arena_bytes) {
  std::list<Hosted> modules;
  for (const char* name : std::span(small_modules).first(count)) {
    Hosted& hosted = modules.emplace_back(small_module(name));
    call(hosted.registry.caller(0), hosted.slot);
    const heapsoak_host& host = hosted.loaded.instances[0].host;
    if (arena_bytes > 0) std::memset(host.arena_alloc(&host, arena_bytes, 16), 1, arena_bytes);
  }
  return modules;
}

}  // namespace

bool loading() {
  constexpr int repeats = 100;
  Table table("Loading", format_seconds);
  for (int round = 0; round < rounds; ++round) {
    Stages stages;
    for (int repeat = 0; repeat < repeats; ++repeat) {
      const std::string file = small_module(small_modules.at(repeat % small_modules.size()));
      time_load(file, stages);
      time_raw_load(copy_of(file).name(), stages, "raw dlopen and dlsym of a copy", "raw dlclose of a copy");
      time_raw_load(file.c_str(), stages, "raw dlopen and dlsym", "raw dlclose");
    }
    stages.add_to(table, repeats);
    table.add("load in all", stages.seconds("load:") / repeats);
  }
  table.print();
  const double ratio = table.median_ratio("load in all", "raw dlopen and dlsym");
  fmt::print("A load over a raw one of the copy: {:.2f}\n",
             table.median_ratio("load in all", "raw dlopen and dlsym of a copy"));
  return target("A load over a raw one", ratio, "at most 1.15", ratio <= 1.15);
}

// The calls wait at a gate, which opens once the new module takes calls.
bool reloading() {
  constexpr std::uint32_t in_flight = 100;
  const std::string file = test::test_module("tally");
  Table table("Hot reload, with 100 calls in flight", format_seconds);
  long counted = 0;
  const HostSettings settings{reinterpret_cast<std::uintptr_t>(&counted), 64 * mib};
  Registry registry(1, in_flight);
  Slot& slot = *registry.add("m");
  auto current = std::make_unique<Loaded>(file, in_flight, settings);
  registry.swap(slot, &current->module);
  for (int round = 0; round < rounds; ++round) {
    std::array<std::atomic<int>, in_flight> gates{};
    std::list<std::jthread> callers;
    for (std::uint32_t thread = 0; thread < in_flight; ++thread) {
      callers.emplace_back([&, thread] {
        call(registry.caller(thread), slot,
             {reinterpret_cast<const std::uint8_t*>(&gates.at(thread)), sizeof(int)});
      });
    }
    test::eventually([&] { return std::ranges::all_of(gates, [](int gate) { return gate == 1; }); });
    Stages stages;
    stages.begin();
    auto fresh = std::make_unique<Loaded>(file, in_flight, settings);
    stages.end("copy, load, and set up for 100 threads");
    const Module& old = *registry.swap(slot, &fresh->module);
    stages.end("swap");
    for (std::atomic<int>& gate : gates) gate = 2;
    registry.drain(old);
    stages.end("drain");
    current = std::move(fresh);
    stages.end("tear down and unload");
    callers.clear();
    const double whole = stages.seconds("");
    stages.add_to(table, 1);
    table.add("in all", whole);
    table.add("in all, with one thread and no call",
              time_each(20, [&] { const Loaded alone(file, 1, settings); }));
    table.add("raw dlopen, dlsym and dlclose", time_each(20, [&] { const Raw raw(file.c_str()); }));
  }
  table.print();
  return target("Calls that ended in their own module", static_cast<double>(counted), "all 1,500",
                counted == rounds * in_flight);
}

bool memory() {
  Table table("Resident size", format_bytes);
  for (int round = 0; round < rounds; ++round) {
    for (const std::size_t count : {0, 1, 4}) {
      table.add(fmt::format("{} raw", count), resident_after([&] {
                  std::list<Raw> libraries;
                  for (const char* name : std::span(small_modules).first(count))
                    libraries.emplace_back(small_module(name).c_str())({});
                  return libraries;
                }));
      table.add(fmt::format("{} hosted", count), resident_after([&] { return host_modules(count, 0); }));
      if (count > 0)
        table.add(fmt::format("{} with 1 MiB of each arena used", count),
                  resident_after([&] { return host_modules(count, mib); }));
    }
  }
  table.print();
  const double each =
      (table.median_excess("4 hosted", "1 hosted") - table.median_excess("4 raw", "1 raw")) / 3 / kib;
  const double first = table.median_excess("1 hosted", "1 raw") / kib;
  return target("KiB over raw for each further module", each, "at most 64", each <= 64) &&
         target("KiB over raw for the first", first, "at most 64", first <= 64);
}

bool lookup() {
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &descriptors);
  Table table("Lookup by name", format_seconds);
  for (const std::size_t count : {1, 10, 100, 1000}) {
    Registry registry(count, 1);
    std::list<Loaded> modules;
    std::vector<std::pair<std::string, const char*>> names;
    for (std::size_t index = 0; index < count; ++index) {
      Module& module = modules.emplace_back(small_module("add")).module;
      names.emplace_back(fmt::format("module-{:04}", index), module.copy().name());
      registry.swap(*registry.add(names.back().first), &module);
    }
    std::size_t next = 0;
    const auto name = [&]() -> const auto& { return names[next = next + 1 == count ? 0 : next + 1]; };
    for (int round = 0; round < rounds; ++round) {
      table.add(fmt::format("among {}", count), time_each(200'000, [&] {
                  if (registry.find(name().first) == nullptr) fail("a module was not found");
                }));
      table.add(fmt::format("among {}, by raw dlopen", count),
                time_each(1000, [&] { ::dlclose(::dlopen(name().second, RTLD_NOW | RTLD_NOLOAD)); }));
    }
  }
  table.print();
  return true;
}

}  // namespace heapsoak::worker::bench
