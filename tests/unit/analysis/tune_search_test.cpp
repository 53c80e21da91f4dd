// The search, on workloads whose every figure is made up, with a clock that only trials advance.
#include <gmock/gmock.h>

#include <cmath>

#include "analysis/tune/answer.hpp"
#include "analysis/tune/search.hpp"
#include "analysis/tune/trade_offs.hpp"
#include "base/random.hpp"

namespace heapsoak::tune {
namespace {

using testing::ElementsAre;
using testing::Key;

struct Behaviour {
  double mebibytes = 100;
  double time = 1;
  double creep = 0;  // MiB a second
  bool crashes = false;
  double time_noise = 0;  // on top of that of all figures
  double late_fall = 0;   // MiB, in the last fifth of a trial
};

using Model = std::function<Behaviour(const Candidate&)>;

bool has(const Candidate& candidate, const std::string& setting) {
  return candidate.choices.contains(setting);
}

std::vector<Offer> offers() {
  const auto plain = [](const std::string& name, const std::string& library) {
    return Candidate{{.name = name, .base = name, .library = library}, name};
  };
  return {{plain("glibc", ""),
           {{"mmap_threshold", "32768"},
            {"arena_max", "1"},
            {"tcache_count", "0"},
            {"mxfast", "0"},
            {"purge", "1"}}},
          {plain("jemalloc", "libjemalloc.so.2"), {{"narenas", "1"}, {"dirty_decay_ms", "0"}}},
          {plain("tbb", "libtbb.so"), {}}};
}

Tuning searched(const Model& model, double noise = 0, std::uint64_t seed = 1, Aim aim = {},
                double seconds = 600) {
  const std::vector<Offer> offered = offers();
  Tuning tuning{.aim = aim, .candidates = {offered.front().plain}};
  Random random(seed);
  const auto spread = [&] { return static_cast<double>(random.next() % 2001) / 1000 - 1; };
  const auto jitter = [&] { return 1 + noise * spread(); };
  const auto run = [&](const Candidate& candidate, std::int64_t length, std::optional<double>) {
    const Behaviour behaviour = model(candidate);
    Trial trial{.length = length,
                .seconds = behaviour.time * static_cast<double>(length) / 1000,
                .failure = behaviour.crashes ? "crashed" : ""};
    const double level = behaviour.mebibytes * jitter();
    for (int step = 1; step <= 40; ++step) {
      const double at = trial.seconds * step / 40;
      trial.course.push_back(
          {at, (level + behaviour.creep * at - behaviour.late_fall * std::max(0, step - 32) / 8) * mib});
    }
    trial.wall_seconds = trial.seconds * jitter() * std::exp(behaviour.time_noise * spread());
    seconds -= trial.seconds;
    return trial;
  };
  Laboratory laboratory(tuning, {.seconds_per_unit = 0.001}, {run, [&] { return seconds; }});
  search(laboratory, offered);
  EXPECT_GT(seconds, -15);
  return tuning;
}

std::string best_of(const Tuning& tuning, Among among = Among::all) {
  const std::optional<Proof> proof = best_proof(tuning, among);
  return proof ? describe(tuning.candidates[proof->own.candidate]) : "nothing";
}

TEST(Search, CombinesSettingsThatEachHelpAndDropsTheRest) {
  const Tuning tuning = searched([](const Candidate& each) {
    return Behaviour{200.0 * (has(each, "arena_max") ? 0.5 : 1) * (has(each, "tcache_count") ? 0.4 : 1)};
  });
  EXPECT_EQ(best_of(tuning), "glibc with arena_max=1 and tcache_count=0");
}

TEST(Search, FindsAPairThatWorksOnlyTogether) {
  const Tuning tuning = searched([](const Candidate& each) {
    return Behaviour{has(each, "arena_max") && has(each, "mxfast") ? 20.0 : 200};
  });
  EXPECT_EQ(best_of(tuning), "glibc with arena_max=1 and mxfast=0");
}

TEST(Search, APurgeRanksBelowASettingThatDoesAsWell) {
  const auto model = [](double with_setting) {
    return [=](const Candidate& each) {
      return Behaviour{each.purge_every_seconds ? 20 : has(each, "mxfast") ? with_setting : 200};
    };
  };
  EXPECT_EQ(best_of(searched(model(20.5))), "glibc with mxfast=0");
  EXPECT_EQ(best_of(searched(model(60))), "glibc with a purge every 1 s");
}

TEST(Search, KeepsToTheSlowdownAndGivesTheBestOfThePresentAllocator) {
  const Model model = [](const Candidate& each) {
    if (each.allocator.name == "tbb") return Behaviour{30, 1.02};
    return has(each, "mmap_threshold") ? Behaviour{10, 1.15}
                                       : Behaviour{has(each, "arena_max") ? 100.0 : 200};
  };
  const Tuning tuning = searched(model);
  EXPECT_EQ(best_of(tuning), "tbb");
  EXPECT_EQ(best_of(tuning, Among::same_allocator), "glibc with arena_max=1");
  EXPECT_EQ(best_of(searched(model, 0, 1, {.max_slowdown = 0.2})), "glibc with mmap_threshold=32768");
}

TEST(Search, IsNotTakenInByACreepOrACrash) {
  const Tuning tuning = searched([](const Candidate& each) {
    if (has(each, "narenas")) return Behaviour{.mebibytes = 5, .crashes = true};
    if (has(each, "tcache_count")) return Behaviour{.mebibytes = 10, .creep = 2};
    return Behaviour{each.allocator.name == "tbb" ? 35.0 : 200};
  });
  EXPECT_EQ(best_of(tuning), "tbb");
  for (std::size_t candidate = 0; candidate < tuning.candidates.size(); ++candidate) {
    if (has(tuning.candidates[candidate], "narenas")) {
      EXPECT_LE(std::ranges::count(tuning.trials, candidate, &Trial::candidate), 1);
    }
  }
}

TEST(Search, LowersTimeWithinTheGrowth) {
  const Tuning tuning = searched(
      [](const Candidate& each) {
        return each.allocator.name == "tbb"        ? Behaviour{150, 0.5}
               : each.allocator.name == "jemalloc" ? Behaviour{105, 0.8}
                                                   : Behaviour{};
      },
      0.01, 1, {.goal = Goal::time});
  EXPECT_EQ(best_of(tuning), "jemalloc");
}

TEST(Search, NoiseAndSmallGainsAreNoReasonToChange) {
  int changes = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const Aim aim{.goal = seed % 2 == 0 ? Goal::memory : Goal::time};
    changes +=
        best_of(searched([](const Candidate&) { return Behaviour{}; }, 0.15, seed, aim)) != "nothing" ? 1 : 0;
  }
  EXPECT_LE(changes, 1);
  EXPECT_EQ(
      best_of(searched([](const Candidate& each) { return Behaviour{has(each, "mxfast") ? 92.0 : 100}; })),
      "nothing");
}

TEST(Search, AGainWhoseCostIsLostInNoiseIsShownAndNeverSettledAsNothing) {
  int undecided = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const Tuning tuning = searched(
        [](const Candidate& each) {
          return Behaviour{.mebibytes = has(each, "arena_max") ? 61.0 : 100, .time_noise = 0.35};
        },
        0.01, seed);
    if (best_proof(tuning, Among::all)) continue;
    EXPECT_FALSE(is_settled(tuning)) << seed;
    const std::vector<TradeOff> shown = best_trade_offs(tuning, {});
    ASSERT_FALSE(shown.empty()) << seed;
    EXPECT_TRUE(has(tuning.candidates[shown.front().candidate], "arena_max")) << seed;
    undecided += shown.front().proof && shown.front().proof->ruling == Ruling::cost_not_known ? 1 : 0;
  }
  EXPECT_GT(undecided, 20);
}

TEST(Search, AGainThatSurelyCostsTooMuchIsShownAndSettled) {
  for (const double time : {1.15, 3.0}) {
    const Tuning tuning = searched(
        [&](const Candidate& each) {
          return has(each, "arena_max") ? Behaviour{50, time} : Behaviour{};
        },
        0.01);
    EXPECT_EQ(best_of(tuning), "nothing");
    EXPECT_TRUE(is_settled(tuning)) << time;
    const TradeOff shown = best_trade_offs(tuning, {}).at(0);
    EXPECT_NEAR(shown.size_ratio, 0.5, 0.02);
    EXPECT_NEAR(shown.time_ratio.value(), time, time / 20);
  }
}

TEST(Search, AGainThatIsOnlyForeseenIsTestedOnceAndNotWithEachIdleSetting) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Tuning tuning = searched(
        [](const Candidate& each) {
          return has(each, "tcache_count") ? Behaviour{.mebibytes = 7, .time_noise = 0.2, .late_fall = 2.5}
                                           : Behaviour{.mebibytes = 8, .time_noise = 0.2};
        },
        0.01, seed, {}, 60);
    EXPECT_EQ(best_of(tuning), "nothing") << seed;
    EXPECT_TRUE(is_settled(tuning)) << seed;
  }
}

TEST(Search, ARoughTradeOffShowsTheSizeThatWasMeasured) {
  const Tuning tuning = searched([](const Candidate& each) {
    return has(each, "arena_max") ? Behaviour{.mebibytes = 60, .time = 3, .late_fall = 20} : Behaviour{};
  });
  const TradeOff shown = best_trade_offs(tuning, {}).at(0);
  EXPECT_FALSE(shown.proof);
  EXPECT_NEAR(shown.size_ratio, 0.555, 0.001);
}

TEST(Search, AFallThatHasEndedIsNotExpectedToGoOn) {
  std::vector<ResidentAt> course;
  course.reserve(100);
  for (int step = 0; step < 100; ++step)
    course.push_back({step / 10.0, std::clamp(300 - 4 * step, 60, 100) - step / 100.0});
  EXPECT_NEAR(expected_level(course), 59, 1);
}

TEST(Search, ReportsOnlyFreshRunsThatAreLongerThanAnyOfTheSearch) {
  const Tuning tuning =
      searched([](const Candidate& each) { return Behaviour{has(each, "mxfast") ? 20.0 : 200}; }, 0.02);
  const Proof proof = best_proof(tuning, Among::all).value();
  EXPECT_THAT(tuning.candidates[proof.own.candidate].choices, ElementsAre(Key("mxfast")));
  EXPECT_GE(proof.own.runs, 5);
  EXPECT_LT(proof.own.resident_bytes.low, 20.5 * mib);
  EXPECT_GT(proof.own.resident_bytes.high, 19.5 * mib);
  for (const Trial& trial : tuning.trials) {
    if (trial.stage != Stage::confirmation) {
      EXPECT_LT(trial.length, tuning.trials.back().length);
    }
  }
}

}  // namespace
}  // namespace heapsoak::tune
