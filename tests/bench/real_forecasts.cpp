// Holds the forecasts of real runs against runs with ten times the calls. Usage: bench_real_forecasts [SEEDS]
#include <fmt/format.h>
#include "base/text.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

struct Subject {
  std::string name;
  std::string config;
  std::string allocator;
  std::int64_t calls = 0;
  bool is_straight = false;
};

struct Score {
  int forecasts = 0;
  int in_range = 0;
  int near = 0;
  int lines = 0;
  int narrow_lines = 0;
};

std::vector<Subject> subjects() {
  const auto file = [](const std::string& name) {
    return read_file(source_dir() / "config" / (name + ".yaml"), mib);
  };
  std::vector<Subject> all{{"aligned-churn", file("cases/aligned-churn"), "glibc", 50'000},
                           {"aligned-churn", file("cases/aligned-churn"), "glibc", 150'000},
                           {"aligned-fixed-size", file("cases/aligned-fixed-size"), "glibc", 20'000},
                           {"aligned-fixed-size", file("cases/aligned-fixed-size"), "glibc", 150'000}};
  const auto plant = [&](const std::string& name, long size, const std::string& allocator,
                         std::int64_t calls) {
    all.push_back(
        {name, "workloads:\n" + scenario("heaps", name, size), allocator, calls, name != "doubling-vector"});
  };
  for (const std::string& allocator : every_allocator) plant("leak", 200, allocator, 100'000);
  plant("tiny-leak", 10, "glibc", 1'000'000);
  plant("growing-buffer", 100, "glibc", 100'000);
  plant("map-pages", 20, "glibc", 100'000);
  plant("doubling-vector", 100'000'000, "glibc", 200'000);
  return all;
}

void measure(const Subject& subject, int seed, Score& score) {
  const auto cell_after = [&](std::int64_t calls, const char* checks) {
    return soak(fmt::format("seed: {}\n{}", seed, subject.config),
                fmt::format("--workloads {} --allocators {} --calls {} --checks {}", subject.name,
                            subject.allocator, calls, checks))
        .cells()
        .at(0);
  };
  const Json findings = cell_after(subject.calls, "trend")["findings"];
  const auto finding = std::find_if(findings.begin(), findings.end(),
                                    [](const Json& each) { return !each["forecast"].is_null(); });
  fmt::print("{:20}{:10}{:>9} calls: ", subject.name, subject.allocator, subject.calls);
  if (finding == findings.end()) return fmt::print("no forecast\n");
  const double likely = (*finding)["forecast"]["likely"];
  const double low = (*finding)["forecast"]["low"];
  const double high = (*finding)["forecast"]["high"];
  const double truth = cell_after(10 * subject.calls, "budget")["resident_bytes"];
  fmt::print("{} ({} to {}), and it was {}\n", format_bytes(likely), format_bytes(low), format_bytes(high),
             format_bytes(truth));
  ++score.forecasts;
  score.in_range += low <= truth && truth <= high ? 1 : 0;
  score.near += likely < 1.5 * truth && truth < 1.5 * likely ? 1 : 0;
  score.lines += subject.is_straight ? 1 : 0;
  score.narrow_lines += subject.is_straight && low > 0.75 * likely && high < 1.25 * likely ? 1 : 0;
}

}  // namespace
}  // namespace heapsoak::test

int main(int count, char** arguments) try {
  using namespace heapsoak::test;
  Score score;
  for (int seed = 1; seed <= (count > 1 ? std::stoi(arguments[1]) : 3); ++seed) {
    for (const Subject& subject : subjects()) measure(subject, seed, score);
  }
  fmt::print(
      "Of {} forecasts, {} hold the truth (target 9 in 10), and {} are within 1.5 times (target 8 in 10). "
      "Of {} straight leaks, {} have a range within 25%.\n",
      score.forecasts, score.in_range, score.near, score.lines, score.narrow_lines);
  return 10 * score.in_range >= 9 * score.forecasts && 10 * score.near >= 8 * score.forecasts &&
                 score.narrow_lines == score.lines
             ? 0
             : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
