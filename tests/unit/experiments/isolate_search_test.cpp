#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "experiments/isolate/search.hpp"

namespace heapsoak::isolate {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;
using testing::UnorderedElementsAre;

constexpr std::size_t step_count = 40;
constexpr std::size_t session_count = 10;

// A server whose load is ten sessions, each of which has every step once, in order.
struct Model : Laboratory {
  struct Visit {
    std::size_t step, session;
    const Move& move;
    const Script& script;
    const std::set<std::size_t>& earlier;   // steps of its session
    std::map<std::string, double>& memory;  // of its process
  };

  std::function<double(const Visit&)> gain_of = [](const Visit&) { return 0; };
  double noise = 0;  // of each reading
  double per_second = 0;
  std::function<double(std::map<std::string, double>& memory, double seconds)> as_time_passes =
      [](auto&, double) { return 0; };
  std::function<double(std::size_t step)> seconds_of = [](std::size_t) { return 0.002; };
  Material material;

  explicit Model(double expected) {
    material.steps.resize(step_count);
    std::iota(material.steps.begin(), material.steps.end(), 0);
    std::vector<std::size_t> all(step_count * session_count);
    std::iota(all.begin(), all.end(), 0);
    for (const std::size_t item : all) material.items.push_back({item % step_count, true});
    material.scopes = {{all, all}};
    material.expected_bytes = expected;
    material.optional_parts = [](std::size_t) { return std::vector<std::size_t>{1, 2, 3, 4, 5}; };
    material.surroundings = [](std::size_t item, std::set<std::size_t> steps) {
      steps.insert(item % step_count);
      std::vector<std::size_t> items;
      items.reserve(steps.size());
      for (const std::size_t step : steps) items.push_back(item - item % step_count + step);
      return items;
    };
  }

  void restart() override { memory_.clear(); }
  void begin(const Script& script) override { script_ = script; }
  double seconds_left() const override { return left_; }
  double room_bytes() const override { return 256 << 20; }

  std::optional<Gain> play(std::int64_t repeats) override {
    double bytes = 0;
    double seconds = 0;
    for (std::int64_t repeat = 0; repeat < repeats; ++repeat) {
      for (const Scene& scene : script_.scenes) {
        std::map<std::size_t, std::set<std::size_t>> earlier;
        for (const Move& move : scene) {
          const std::size_t session = move.item / step_count;
          const std::size_t step = material.items[move.item].step;
          bytes += gain_of({step, session, move, script_, earlier[session], memory_});
          earlier[session].insert(step);
          seconds += seconds_of(step);
        }
      }
    }
    return after(seconds, bytes);
  }
  std::optional<Gain> idle(double seconds) override { return after(seconds, 0); }

  Found searched() {
    Found found;
    search(*this, {.material = material, .soak_per_second = 10'000}, found);
    return found;
  }

 private:
  std::optional<Gain> after(double seconds, double bytes) {
    left_ -= seconds + 0.05;
    if (left_ < 0) return std::nullopt;
    bytes += as_time_passes(memory_, seconds + 0.05);
    const double before = std::exchange(error_, noise * std::normal_distribution()(random_));
    return Gain{bytes + per_second * (seconds + 0.05) + error_ - before, std::nullopt, seconds};
  }

  Script script_;
  std::map<std::string, double> memory_;
  double left_ = 200;
  double error_ = 0;
  std::mt19937 random_{static_cast<unsigned>(++seeds_)};
  static inline int seeds_ = 0;
};

using Visit = Model::Visit;

std::vector<Steps> reproducers_in(const Found& found) {
  std::vector<Steps> all;
  for (const Suspect& suspect : found.suspects) {
    if (!suspect.shrunk || found.outcome != Outcome::isolated) continue;
    Steps& steps = all.emplace_back();
    for (const Move& move : suspect.shrunk->script.scenes.front()) steps.push_back(move.item % step_count);
  }
  return all;
}

TEST(IsolateSearch, NamesOneStepInFewerExperimentsThanThereAreSteps) {
  Model model(5000);
  model.gain_of = [](const Visit& it) { return it.step == 17 ? 500 : 0; };
  const Found found = model.searched();
  ASSERT_THAT(reproducers_in(found), ElementsAre(Steps{17}));
  EXPECT_DOUBLE_EQ(found.suspects[0].proof.bytes->value, 500);
  EXPECT_EQ(found.suspects[0].shrunk->needs_new_values, false);
  EXPECT_THAT(found.cleared, SizeIs(step_count - 1));
  EXPECT_LT(found.experiments, 20);
}

TEST(IsolateSearch, FindsASmallCauseBesideALargeOne) {
  Model model(500'000);
  model.gain_of = [](const Visit& it) { return it.step == 30 ? 50'000 : it.step == 3 ? 48 : 0; };
  EXPECT_THAT(reproducers_in(model.searched()), ElementsAre(Steps{30}, Steps{3}));
}

TEST(IsolateSearch, KeepsTheStepsOfASequence) {
  Model model(5000);
  model.gain_of = [](const Visit& it) {
    return it.step == 33 && it.earlier.contains(2) && it.earlier.contains(21) ? 500 : 0;
  };
  EXPECT_THAT(reproducers_in(model.searched()), ElementsAre(Steps{2, 21, 33}));
}

TEST(IsolateSearch, KeepsOnlyTheRequestThePartAndTheNewValuesThatAreNeeded) {
  Model model(500);
  model.gain_of = [](const Visit& it) {
    return it.step == 9 && it.session == 7 && !it.move.dropped.contains(4) && !it.script.keeps_values ? 500
                                                                                                      : 0;
  };
  const Found found = model.searched();
  ASSERT_THAT(reproducers_in(found), ElementsAre(Steps{9}));
  const Shrunk& shrunk = *found.suspects[0].shrunk;
  EXPECT_EQ(shrunk.script.scenes[0][0].item, 7 * step_count + 9);
  EXPECT_THAT(shrunk.script.scenes[0][0].dropped, ElementsAre(1, 2, 3, 5));
  EXPECT_EQ(shrunk.needs_new_values, true);
}

TEST(IsolateSearch, KeepsTheLoginOfATokenThatWouldStillBeGood) {
  Model model(5000);
  model.material.givers = [](const Move& move) {
    const bool has_token = move.item % step_count == 17 && !move.dropped.contains(2);
    return has_token ? std::set{move.item - 17} : std::set<std::size_t>();
  };
  model.gain_of = [](const Visit& it) { return it.step == 17 && !it.move.dropped.contains(2) ? 500 : 0; };
  EXPECT_THAT(reproducers_in(model.searched()), ElementsAre(Steps{0, 17}));
  Model open(5000);
  open.material.givers = model.material.givers;
  open.gain_of = [](const Visit& it) { return it.step == 17 ? 500 : 0; };
  EXPECT_THAT(reproducers_in(open.searched()), ElementsAre(Steps{17}));
}

double made_and_undone(const Visit& it) {
  return it.step == 5 ? 4000 : it.step == 25 && it.earlier.contains(5) ? -4000 : 0;
}

TEST(IsolateSearch, DoesNotBlameAStepThatAnotherUndoes) {
  Model model(5000);
  model.gain_of = [](const Visit& it) { return made_and_undone(it) + (it.step == 30 ? 500 : 0); };
  const Found found = model.searched();
  EXPECT_THAT(reproducers_in(found), ElementsAre(Steps{30}));
  EXPECT_THAT(found.cleared, Contains(5));
}

TEST(IsolateSearch, KeepsTheStepThatUndoesMostOfALeak) {
  Model model(2000);
  model.material.enders = [](std::size_t step) { return step == 5 ? Steps{25} : Steps(); };
  model.gain_of = [](const Visit& it) { return made_and_undone(it) + (it.step == 5 ? 200 : 0); };
  const Found found = model.searched();
  ASSERT_THAT(reproducers_in(found), ElementsAre(Steps{5, 25}));
  EXPECT_DOUBLE_EQ(found.suspects[0].proof.bytes->value, 200);
  EXPECT_THAT(found.suspects[0].shrunk->script.scenes[0][1].dropped, SizeIs(5));
}

TEST(IsolateSearch, NamesTheStepThatKeepsAnotherFromBeingUndone) {
  for (const std::size_t every : {1, 5}) {
    Model model(40'000.0 / static_cast<double>(every));
    model.material.enders = [](std::size_t step) { return step == 5 ? Steps{25} : Steps(); };
    model.gain_of = [&](const Visit& it) {
      return it.step == 25 && it.earlier.contains(12) && it.session % every == 0 ? 0 : made_and_undone(it);
    };
    EXPECT_THAT(reproducers_in(model.searched()), ElementsAre(Steps{5, 12, 25})) << every;
  }
}

TEST(IsolateSearch, KeepsTheStepThatNowAndThenFailsToUndo) {
  Model model(4000);
  model.material.enders = [](std::size_t step) { return step == 5 ? Steps{25} : Steps(); };
  model.gain_of = [](const Visit& it) { return it.step == 25 && it.session == 3 ? 0 : made_and_undone(it); };
  EXPECT_THAT(reproducers_in(model.searched()), ElementsAre(Steps{5, 25}));
}

TEST(IsolateSearch, SeesALeakInAPoolThatGrowsByLargePieces) {
  constexpr double piece = 1 << 20;
  for (std::size_t step = 0; step < step_count; step += 19) {
    Model model(40'000);
    model.material.grain_bytes = piece;
    model.seconds_of = [](std::size_t) { return 0.0001; };
    model.gain_of = [&](const Visit& it) {
      if (it.step != step) return std::fmod(++it.memory["moves"], 30'000) == 0 ? 400.0 : 0.0;
      it.memory["spare"] -= 4000;
      if (it.memory["spare"] >= 0) return 0.0;
      it.memory["spare"] += piece;
      return piece;
    };
    EXPECT_THAT(reproducers_in(model.searched()), ElementsAre(Steps{step}));
  }
}

TEST(IsolateSearch, DoesNotBlameACacheThatFills) {
  for (const double entries : {100, 1000, 3000}) {
    Model model(5000);
    model.gain_of = [&](const Visit& it) {
      return it.step == 30 ? 500 : it.step == 4 && ++it.memory["cache"] < entries ? 900 : 0;
    };
    EXPECT_THAT(reproducers_in(model.searched()), ElementsAre(Steps{30})) << entries;
  }
}

TEST(IsolateSearch, ShrinksAgainInFreshProcessesWhereEarlierExperimentsHaveHelped) {
  Model model(5000);
  model.gain_of = [](const Visit& it) {
    if (it.step == 2) it.memory["stored"] = 1;
    return it.step == 30 ? 500 * it.memory["stored"] : 0;
  };
  EXPECT_THAT(reproducers_in(model.searched()), ElementsAre(Steps{2, 30}));
}

TEST(IsolateSearch, BlamesNothingUnlessTheReplayGrowsAsTheSoakDid) {
  for (const double gain : {0, 20, 50'000}) {
    Model model(5000);
    model.gain_of = [&](const Visit& it) { return it.step == 8 ? gain : 0; };
    const Found found = model.searched();
    EXPECT_EQ(found.outcome, Outcome::not_reproduced) << gain;
    EXPECT_THAT(found.suspects, IsEmpty());
  }
}

TEST(IsolateSearch, BlamesNoStepForWhatGrowsByTheClockOrWithEveryStep) {
  Model timer(8000);
  timer.per_second = 10'000;
  EXPECT_EQ(timer.searched().outcome, Outcome::by_itself);
  Model middleware(40'000);
  middleware.gain_of = [](const Visit&) { return 100; };
  const Found found = middleware.searched();
  EXPECT_EQ(found.outcome, Outcome::everywhere);
  EXPECT_THAT(found.cleared, IsEmpty());
}

TEST(IsolateSearch, SeesATimerThatFallsBetweenItsRounds) {
  Model model(8000);
  model.seconds_of = [](std::size_t) { return 0.00001; };
  model.as_time_passes = [](auto& memory, double seconds) {
    const double before = std::exchange(memory["age"], memory["age"] + seconds);
    return 10'000 * (std::floor(memory["age"]) - std::floor(before));
  };
  EXPECT_EQ(model.searched().outcome, Outcome::by_itself);
}

TEST(IsolateSearch, DoesNotMakeALeakByLeavingOutWhatLetsItExpire) {
  Model model(10'000);
  model.seconds_of = [](std::size_t) { return 0.00001; };
  model.gain_of = [](const Visit& it) {
    if (it.step == 4 && !it.move.dropped.contains(3)) it.memory["young"] += 1000;
    return it.step == 4 || it.step == 30 ? 1000 : 0;
  };
  // Every two seconds, it drops what the two before have added.
  model.as_time_passes = [](auto& memory, double seconds) {
    memory["age"] += seconds;
    if (memory["age"] < 2) return 0.0;
    memory["age"] = 0;
    return -std::exchange(memory["old"], std::exchange(memory["young"], 0));
  };
  EXPECT_THAT(reproducers_in(model.searched()), ElementsAre(Steps{30}));
}

TEST(IsolateSearch, ShrinksACauseApartFromWhatAnotherStepHasLeftToExpire) {
  Model model(13'000);
  model.seconds_of = [](std::size_t) { return 0.00001; };
  model.gain_of = [](const Visit& it) {
    if (it.step == 4) it.memory["expiring"] += 1000;
    return it.step == 4 ? 1000 : it.step == 30 ? 300 : 0;
  };
  // Each entry lasts for five seconds.
  model.as_time_passes = [](auto& memory, double seconds) {
    const auto tick = [&] { return static_cast<int>(20 * memory["age"]); };
    int from = tick();
    memory["age"] += seconds;
    memory[std::to_string(tick() + 100)] += std::exchange(memory["expiring"], 0);
    double expired = 0;
    while (from < tick()) expired += memory[std::to_string(++from)];
    return -expired;
  };
  EXPECT_THAT(reproducers_in(model.searched()), ElementsAre(Steps{30}));
}

TEST(IsolateSearch, ClearsNothingWhileMuchOfTheSoakIsUnexplained) {
  Model model(12'500);
  model.gain_of = [](const Visit& it) { return it.step == 17 ? 500 : 0; };
  Model slowed = model;
  const Found found = model.searched();
  EXPECT_THAT(reproducers_in(found), ElementsAre(Steps{17}));
  EXPECT_THAT(found.cleared, IsEmpty());
  EXPECT_EQ(found.explained_share, 0.4);
  slowed.material.recorded.bytes = 5200;
  EXPECT_THAT(slowed.searched().cleared, SizeIs(step_count - 1));
}

TEST(IsolateSearch, DoubtsAStepThatOutgrowsASoakWhichAnotherExplains) {
  Model model(3000);
  model.gain_of = [](const Visit& it) { return it.step == 4 ? 1100 : it.step == 30 ? 300 : 0; };
  const Found found = model.searched();
  ASSERT_THAT(found.suspects, SizeIs(2));
  for (const Suspect& each : found.suspects) EXPECT_EQ(each.times_soak.has_value(), each.step == 4);
}

TEST(IsolateSearch, ConfirmsNoWrongStepInNoise) {
  int named = 0;
  for (std::size_t step = 0; step < 20; ++step) {
    Model model(20'000);
    model.noise = 2000;
    model.gain_of = [&](const Visit& it) { return it.step == 2 * step ? 2000 : 0; };
    const std::vector<Steps> found = reproducers_in(model.searched());
    if (found.empty()) continue;
    EXPECT_THAT(found, UnorderedElementsAre(Steps{2 * step}));
    ++named;

    Model healthy(20'000);
    healthy.noise = 20'000;
    EXPECT_THAT(reproducers_in(healthy.searched()), IsEmpty());
  }
  EXPECT_GE(named, 18);
}

// As a compiler's, it is at first far more than the leak, and never quite ends.
double warm_up_of(const Visit& it) {
  const double moves = ++it.memory["moves"];
  return 3e5 / (moves + 200) * std::exp(-moves / 3000) + 1e5 / (moves + 5000);
}

TEST(IsolateSearch, ConfirmsASmallLeakOfARareStepBesideAWarmUp) {
  int named = 0;
  for (int trial = 0; trial < 20; ++trial) {
    // A busy machine may have slowed the recording.
    Model model(trial % 2 == 0 ? 14'000 : 45'000);
    model.material.steps = {0, 19};
    for (Material::Item& item : model.material.items) item.step = item.step % 20 == 19 ? 19 : 0;
    model.material.surroundings = [](std::size_t item, const auto&) { return std::vector{item}; };
    model.noise = 3000;
    model.seconds_of = [](std::size_t) { return 0.003; };
    model.gain_of = [](const Visit& it) { return warm_up_of(it) + (it.step == 19 ? 700 : 0); };
    const Found found = model.searched();
    if (found.outcome != Outcome::isolated) continue;
    ASSERT_THAT(found.suspects, SizeIs(1));
    EXPECT_EQ(found.suspects[0].step, 19);
    EXPECT_NEAR(found.suspects[0].proof.bytes->value, 700, 50);
    ++named;
  }
  EXPECT_GE(named, 19);
}

TEST(IsolateSearch, BlamesNoStepForAWarmUpAndTakesNoSecondLeakForOne) {
  for (std::size_t step = 0; step < 10; ++step) {
    Model healthy(14'000);
    healthy.noise = 3000;
    healthy.gain_of = warm_up_of;
    EXPECT_THAT(reproducers_in(healthy.searched()), IsEmpty());

    Model model(40'000);
    model.noise = 2000;
    model.gain_of = [&](const Visit& it) { return warm_up_of(it) + (it.step % 20 == step ? 2000 : 0); };
    const Found found = model.searched();
    EXPECT_THAT(found.cleared, Not(Contains(AnyOf(step, step + 20))));
    EXPECT_THAT(reproducers_in(found), Each(ElementsAre(AnyOf(step, step + 20))));
  }
}

TEST(IsolateSearch, KeepsTheLoadsPausesWhereNothingGrowsWithoutThem) {
  Model model(5000);
  model.material.scopes.push_back(model.material.scopes.front());
  model.material.scopes.back().keeps_pauses = true;
  model.gain_of = [](const Visit& it) { return it.step == 17 && it.script.keeps_pauses ? 500 : 0; };
  const Found found = model.searched();
  ASSERT_THAT(reproducers_in(found), ElementsAre(Steps{17}));
  EXPECT_TRUE(found.suspects[0].shrunk->script.keeps_pauses);
}

}  // namespace
}  // namespace heapsoak::isolate
