// Measures `bisect` on generated histories of 200 commits. The second half runs beside a build.
// Usage: bench_bisecting [AT_ONCE [HISTORIES [FIRST_SEED]]]
#include <fmt/format.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "base/median.hpp"
#include "base/random.hpp"
#include "support/made_history.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

struct Tally {
  std::mutex lock;
  int named = 0;
  int narrowest = 0;  // ranges of which no more could have been told
  int other_ranges = 0;
  int wrong = 0;
  std::vector<double> builds;
};

// Of every eight, four leak bytes in a program and two in a module, one leaks descriptors, and one allocates
// more.
void bisect_one(std::uint64_t seed, Tally& tally) {
  Random random(~seed);
  const bool is_module = seed % 8 >= 5;
  const long bytes = 32L << random.next() % 5;
  const auto [constant, value] = seed % 8 == 4   ? std::pair{"receipts_left_open", 2L}
                                 : seed % 8 == 7 ? std::pair{"scraps", 3L}
                                                 : std::pair{"order_bytes", bytes};
  const MadeHistory history =
      MadeHistory::tangled(seed, 200, constant, value, (bytes << random.next() % 4) / 3);
  const Sandbox folder;
  const Words ids = history.write(folder / "shop");
  folder.write("shop/soak.yaml", is_module ? "calls: 50000\nworkloads: [{name: shop, module: shop.so}]"
                                           : "duration: 20s\nworkloads: [{name: shop, command: ./shop}]");
  const SoakOutcome run = with_report(
      run_program(heapsoak_command({"bisect", "soak.yaml", "--good", ids.front(), "--build",
                                    is_module ? "make shop.so" : "make shop", "--out", folder / "out"}),
                  folder / "shop"),
      folder);
  const Json found =
      run.report.is_null() ? Json{{"candidates", Json::array()}, {"builds", 0}} : run.report["bisection"];
  const Words candidates = found["candidates"];
  const bool is_right =
      std::ranges::count(candidates, ids[history.culprit]) > 0 && found["culprits"].size() <= 1;
  const auto is_sound = [&](const std::string& id) {
    return !history.commits.at(std::ranges::find(ids, id) - ids.begin()).is_broken;
  };
  const std::scoped_lock hold(tally.lock);
  ++(!is_right                                          ? tally.wrong
     : run.status == 0                                  ? tally.named
     : std::ranges::count_if(candidates, is_sound) == 1 ? tally.narrowest
                                                        : tally.other_ranges);
  tally.builds.push_back(found["builds"]);
  fmt::print("{}: {} of {} in a {}, from commit {}: exit {}, {} left, {} builds, {:.0f} s\n", seed, constant,
             value, is_module ? "module" : "program", history.culprit, run.status, candidates.size(),
             tally.builds.back(), run.report.is_null() ? 0 : run.report["job_seconds"].get<double>());
  if (!is_right || std::ranges::count_if(candidates, is_sound) > 1 || tally.builds.back() > 20)
    fmt::print("{}{}\n", run.err, run.out);
}

void bisect_all(std::uint64_t first, std::uint64_t end, std::size_t at_once, Tally& tally) {
  std::atomic<std::uint64_t> next{first};
  std::vector<std::jthread> workers(at_once);
  for (std::jthread& each : workers) {
    each = std::jthread([&] {
      for (std::uint64_t seed = 0; (seed = next++) < end;) bisect_one(seed, tally);
    });
  }
}

}  // namespace
}  // namespace heapsoak::test

int main(int count, char** arguments) try {
  using namespace heapsoak::test;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const auto given = [&](int place, std::uint64_t usual) {
    return count > place ? std::stoul(arguments[place]) : usual;
  };
  const std::uint64_t histories = given(2, 40);
  const std::uint64_t first = given(3, 1001);
  Tally tally;
  bisect_all(first, first + histories / 2, given(1, 2), tally);
  {
    const Program build(
        {"sh", "-c", R"(while c++ -std=c++20 -O2 -S -o /dev/null -I "$0" "$0/base/secrets.cpp"; do :; done)",
         source_dir() / "daemon"});
    bisect_all(first + histories / 2, first + histories, given(1, 2), tally);
  }
  const double builds = heapsoak::median_of(tally.builds).value_or(0);
  fmt::print(
      "{} commits are named, and {} are in a range of which all others but one do not build (target 95% together).\n"
      "{} are in a wider range, and {} answers are wrong (target 0). The median has {} builds (target 14).\n",
      tally.named, tally.narrowest, tally.other_ranges, tally.wrong, builds);
  return tally.wrong == 0 && 20 * static_cast<std::uint64_t>(tally.other_ranges) <= histories && builds <= 14
             ? 0
             : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
