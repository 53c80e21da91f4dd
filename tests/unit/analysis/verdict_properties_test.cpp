// What must hold of the verdict on any record. The records are drawn from fixed seeds.
#include <gtest/gtest.h>

#include "support/made_cell.hpp"

namespace heapsoak::test {
namespace {

// Programs of many sizes, quiet and noisy, and leaks from far below their noise to far above it.
class Draw {
 public:
  explicit Draw(std::uint64_t seed) : random_(seed) {}

  double between(double low, double high) {
    return low * std::pow(high / low, static_cast<double>(random_.next() % 10'000) / 10'000);
  }
  bool one_in(std::uint64_t count) { return random_.next() % count == 0; }

  MadeProcess healthy(std::string name) {
    const double size = between(5, 500);
    const auto wobbling = [&](double level) {
      return one_in(3) ? flat(level)
                       : flat(level) + noise(level * between(0.001, 0.2), random_.next() % 1000);
    };
    MadeProcess process{.name = std::move(name),
                        .live = wobbling(size),
                        .slack = wobbling(size / 4),
                        .outside = wobbling(size / 8)};
    if (one_in(4)) process.runtime = "node";
    process.is_counted = !one_in(5);
    return process;
  }

  MadeProcess healthy_jvm() {
    const double heap = between(100, 2000);
    return {.name = "java",
            .runtime = "jvm",
            .room = line(heap / between(1, 4), heap),
            .kept = flat(heap / 8) + noise(heap / 100)};
  }

  Curve batches() { return teeth(between(2, 100), between(3, 60)); }
  Curve cache() {
    const double size = between(2, 100);
    const double filling = between(0.02, 0.4);
    if (one_in(2)) return [=](double time) { return size * std::min(time / filling, 1.0); };
    return [=](double time) { return -size * std::expm1(-time / filling); };
  }

 private:
  Random random_;
};

struct Leaky {
  MadeProcess process;
  Curve MadeProcess::*part;
  double mebibytes;  // in the run

  explicit Leaky(Draw& draw)
      : process(draw.healthy("leaky")),
        part(draw.one_in(2)   ? &MadeProcess::live
             : draw.one_in(2) ? &MadeProcess::slack
                              : &MadeProcess::outside),
        mebibytes(process.live(0) * draw.between(0.002, 1)) {}

  MadeProcess leaking(double factor = 1) const {
    MadeProcess grown = process;
    grown.*part = grown.*part + line(0, factor * mebibytes);
    return grown;
  }
  bool is_above_bound_of(const CellResult& result) const {
    return result.verdict == Verdict::pass &&
           mebibytes * mib * 3600 / MadeCell::seconds > result.growth_bound_bytes_per_hour().value();
  }
};

Verdict verdict_of(const std::vector<MadeProcess>& programs) { return MadeCell(programs).judge().verdict; }

// Gives each leak that fails by itself.
void for_each_failure(const std::function<void(Draw&, const Leaky&)>& check) {
  int failures = 0;
  for (std::uint64_t seed = 1; seed <= 120; ++seed) {
    SCOPED_TRACE(seed);
    Draw draw(seed);
    const Leaky leaky(draw);
    if (verdict_of({leaky.leaking()}) != Verdict::fail) continue;
    ++failures;
    check(draw, leaky);
  }
  EXPECT_GE(failures, 40);
}

TEST(AFailure, IsNoPassBesideAHealthyProcessOrRuntime) {
  for_each_failure([](Draw& draw, const Leaky& leaky) {
    EXPECT_NE(verdict_of({leaky.leaking(), draw.healthy("other")}), Verdict::pass);
    EXPECT_NE(verdict_of({draw.healthy_jvm(), leaky.leaking()}), Verdict::pass);
  });
}

TEST(AFailure, IsNoPassUnderAnotherNameOrAtTwiceTheLeak) {
  for_each_failure([](Draw& draw, const Leaky& leaky) {
    MadeProcess renamed = leaky.leaking();
    renamed.name = draw.one_in(2) ? "node1" : "java";
    EXPECT_EQ(verdict_of({renamed}), Verdict::fail);
    EXPECT_NE(verdict_of({leaky.leaking(2)}), Verdict::pass);
  });
}

TEST(AFailure, PassesBesideABatchOrACacheOnlyUnderTheBound) {
  for_each_failure([](Draw& draw, const Leaky& leaky) {
    for (const Curve& more : {draw.batches(), draw.cache()}) {
      MadeProcess process = leaky.leaking();
      process.live = process.live + more;
      EXPECT_FALSE(leaky.is_above_bound_of(MadeCell({process}).judge()));
    }
  });
}

TEST(ALeakAboveTheBound, PassesInAtMostOneOfAHundred) {
  int passes = 0;
  int wrong = 0;
  for (std::uint64_t seed = 1001; seed <= 1600; ++seed) {
    Draw draw(seed);
    const Leaky leaky(draw);
    MadeProcess process = leaky.leaking();
    if (draw.one_in(2)) process.live = process.live + (draw.one_in(2) ? draw.batches() : draw.cache());
    const MadeCell cell({process});
    const CellResult result = cell.judge();
    passes += result.verdict == Verdict::pass ? 1 : 0;
    wrong += leaky.is_above_bound_of(result) ? 1 : 0;
  }
  EXPECT_GE(passes, 100);
  EXPECT_LE(100 * wrong, passes) << wrong << " of " << passes;
}

TEST(AHealthyRecord, HardlyEverFailsAndMostlyPasses) {
  std::map<Verdict, int> verdicts;
  for (std::uint64_t seed = 2001; seed <= 2200; ++seed) {
    Draw draw(seed);
    MadeProcess process = draw.healthy("sound");
    if (draw.one_in(2)) process.live = process.live + (draw.one_in(2) ? draw.batches() : draw.cache());
    ++verdicts[draw.one_in(3) ? verdict_of({process, draw.healthy_jvm()}) : verdict_of({process})];
  }
  EXPECT_LE(verdicts[Verdict::fail], 2);
  EXPECT_GE(verdicts[Verdict::pass], 160);
}

}  // namespace
}  // namespace heapsoak::test
