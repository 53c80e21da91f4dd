#include <gmock/gmock.h>
#include <span>

#include "analysis/bisect/strands.hpp"
#include "base/median.hpp"
#include "base/random.hpp"
#include "experiments/bisect/search.hpp"
#include "support/made_history.hpp"

namespace heapsoak::bisect {
namespace {

using test::MadeCommit;
using test::MadeHistory;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

struct Stop {};

// A commit's id is its number, and its soak shows the bytes that its constants keep.
class MadeBench : public Bench {
 public:
  explicit MadeBench(MadeHistory made) : history(std::move(made)) {}

  MadeHistory history;
  Bisection bisection;
  bool has_sites = true;
  bool reads_source = true;
  double noise = 0.05;
  std::function<void(std::size_t, Step&)> distort = [](std::size_t, Step&) {};
  std::size_t good = 0;
  std::size_t most_steps = 400;
  int builds = 0;

  Step soak(const std::string& commit, std::int64_t length, bool needs_clean_build) override {
    const MadeCommit& made = history.commits.at(std::stoul(commit));
    if (std::exchange(built_, commit) != commit || needs_clean_build) ++builds;
    Step step{.commit = commit, .length = length, .is_clean = needs_clean_build};
    step.has_failed_to_build = made.is_broken;
    if (made.is_broken) step.trouble = "its build failed";
    if (!made.is_broken) step.reading = reading_of(made);
    distort(std::stoul(commit), step);
    return step;
  }
  bool removes(const std::string& commit, const std::string& since, const std::string& function) override {
    return reads_source && history.commits.at(std::stoul(since)).order_function == function &&
           history.commits.at(std::stoul(commit)).order_function != function;
  }
  void describe(Culprit&) override {}
  void begins(const std::string&, std::size_t) override {
    if (bisection.steps.size() >= most_steps) throw Stop{};
  }
  void has_added(const Step&) override {}

  Reading reading_of(const MadeCommit& made) {
    const auto orders = static_cast<double>(made.constant("order_bytes"));
    const auto audits = static_cast<double>(made.constant("audit_bytes"));
    if (orders + audits == 0) return {Level{0, 0, 1}};
    const double total =
        (orders + audits) * (1 + noise * (static_cast<double>(random_.next() % 201) / 100 - 1));
    Reading reading{Level{total, 0.9 * total, 1.1 * total}, {}, 0.01};
    if (has_sites) reading.sites.emplace();
    for (const auto& [function, bytes] : {std::pair{made.order_function, orders}, {"audit", audits}}) {
      const double share = bytes / (orders + audits);
      if (has_sites && bytes > 0)
        reading.sites->push_back({{"remember", function, "main"}, {}, {share, 0.9 * share, 1.1 * share}});
    }
    return reading;
  }

  const Bisection& search() {
    std::vector<std::vector<std::string>> commits;
    for (std::size_t number = good + 1; number < history.commits.size(); ++number) {
      commits.push_back({std::to_string(number)});
      for (const std::size_t parent : history.commits[number].parents)
        commits.back().push_back(std::to_string(parent));
    }
    if (!bisection.fault) {
      bisection = {.good = std::to_string(good), .bad = commits.back().front(), .build = "make"};
      bisection.fault = {.full_length = 900, .step_length = 100};
      bisection.steps = {soak(bisection.bad, 900, false), soak(bisection.good, 900, false)};
      bisection.strands = strands_between(bisection.steps[1].reading, bisection.steps[0].reading).strands;
    }
    find_culprits(Lineage(bisection.good, commits), bisection, *this);
    return bisection;
  }

 private:
  Random random_{1};
  std::string built_;
};

MadeHistory line_that_leaks_from(std::size_t first, std::size_t length = 40) {
  MadeHistory history = MadeHistory::line(length);
  history.set_from(first, "order_bytes", 100);
  return history;
}

TEST(Bisection, NamesNoWrongCommitInTangledHistories) {
  std::vector<double> builds;
  int named = 0;
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    SCOPED_TRACE(seed);
    MadeBench bench(MadeHistory::tangled(seed, 200, "order_bytes", 100, seed % 2 == 0 ? 30 : 300));
    const Bisection& found = bench.search();
    EXPECT_THAT(found.candidates, Contains(std::to_string(bench.history.culprit)));
    EXPECT_EQ(found.culprits.size(), 1);
    // Only a commit that cannot be built is left beside the newest.
    for (const std::string& id : std::span(found.candidates).subspan(1))
      EXPECT_TRUE(bench.history.commits[std::stoul(id)].is_broken);
    EXPECT_EQ(found.outcome, found.candidates.size() == 1 ? Outcome::found : Outcome::range);
    named += found.outcome == Outcome::found ? 1 : 0;
    builds.push_back(bench.builds);
  }
  EXPECT_GE(named, 70);
  EXPECT_LE(*median_of(builds), 14);
}

TEST(Bisection, TestsItsAnswerInTurns) {
  MadeBench bench(line_that_leaks_from(17));
  const Bisection& found = bench.search();
  ASSERT_THAT(found.candidates, ElementsAre("17"));
  EXPECT_EQ(found.culprits[0].before, "16");
  std::string turns;
  for (const Step& step : found.steps) turns += step.in_turns_with.empty() ? "" : step.commit + " ";
  EXPECT_THAT(turns, testing::AnyOf("16 17 17 16 ", "17 16 16 17 "));
  EXPECT_NEAR(found.culprits[0].jump.value, 100, 10);
}

TEST(Bisection, GivesEachStepOfARiseWithItsShare) {
  MadeHistory history = MadeHistory::line(60);
  history.set_from(9, "order_bytes", 30);
  history.set_from(44, "order_bytes", 100);
  MadeBench bench(history);
  const Bisection& found = bench.search();
  ASSERT_EQ(found.culprits.size(), 2);
  EXPECT_THAT(found.candidates, ElementsAre("9"));
  EXPECT_THAT(found.culprits[1].commits, ElementsAre("44"));
  EXPECT_NEAR(found.culprits[0].share, 0.3, 0.05);
  EXPECT_NEAR(found.culprits[1].share, 0.7, 0.07);
}

TEST(Bisection, BlamesNoMergeForTwoStepsOnTwoBranches) {
  MadeHistory history = MadeHistory::line(12);
  history.commits[5].parents = {1};
  history.commits[9].parents = {4, 8};
  history.set_from(3, "order_bytes", 50);
  history.from(7, [](MadeCommit& commit) { commit.constants["order_bytes"] += 50; });
  MadeBench bench(history);
  const Bisection& found = bench.search();
  ASSERT_EQ(found.culprits.size(), 2);
  EXPECT_THAT(found.culprits[0].commits, ElementsAre("3"));
  EXPECT_THAT(found.culprits[1].commits, ElementsAre("7"));
}

TEST(Bisection, NamesNoCommitOfARiseThatCameBitByBit) {
  MadeHistory history = MadeHistory::line(50);
  for (std::size_t number = 1; number <= 50; ++number)
    history.set_from(number, "order_bytes", 10 * static_cast<long>(number));
  MadeBench bench(history);
  bench.noise = 0.001;
  EXPECT_EQ(bench.search().outcome, Outcome::gradual);
  EXPECT_EQ(bench.bisection.candidates.size(), 50);
}

TEST(Bisection, FollowsAFaultThatHasMoved) {
  MadeHistory history = line_that_leaks_from(11);
  history.from(30, [](MadeCommit& commit) { commit.order_function = "book_order"; });
  MadeBench bench(history);
  EXPECT_THAT(bench.search().candidates, ElementsAre("11"));
  EXPECT_THAT(bench.bisection.notes, ElementsAre(HasSubstr("Commit 30 only moved it")));
}

TEST(Bisection, TakesNoFaultThatEndsInItsPlaceForIt) {
  MadeHistory history = line_that_leaks_from(25);
  history.set_from(0, "audit_bytes", 100);
  history.set_from(25, "audit_bytes", 0);
  MadeBench bench(history);
  EXPECT_THAT(bench.search().candidates, ElementsAre("25"));
  EXPECT_THAT(bench.bisection.culprits.at(0).ends_growth_at, HasSubstr("audit"));
}

TEST(Bisection, FindsThatTheGoodEndHasItUnderAnotherName) {
  MadeHistory history = line_that_leaks_from(0);
  history.from(30, [](MadeCommit& commit) { commit.order_function = "book_order"; });
  EXPECT_EQ(MadeBench(history).search().outcome, Outcome::not_good);
}

TEST(Bisection, WithoutSitesPassesOverAFaultThatWasFixed) {
  MadeHistory history = line_that_leaks_from(90, 100);
  history.set_from(20, "audit_bytes", 100);
  history.set_from(60, "audit_bytes", 0);
  MadeBench bench(history);
  bench.has_sites = false;
  EXPECT_THAT(bench.search().candidates, ElementsAre("90"));
}

TEST(Bisection, BlamesTheMergeThatBringsBackAFixedFault) {
  MadeHistory history = MadeHistory::line(10);
  history.commits[4].parents = {0};
  history.commits[8].parents = {3, 7};
  history.set_from(0, "order_bytes", 100);
  for (const std::size_t fixed : {1, 2, 3}) history.commits[fixed].constants.clear();
  MadeBench bench(history);
  bench.good = 1;
  EXPECT_THAT(bench.search().candidates, ElementsAre("8"));
}

TEST(Bisection, GivesMoreTimeToWhatIsNotKnown) {
  MadeBench bench(line_that_leaks_from(5));
  bench.distort = [](std::size_t number, Step& step) {
    if (number >= 5 && step.length < 900) step.reading = {Level{0, 0, 200}};
  };
  EXPECT_THAT(bench.search().candidates, ElementsAre("5"));
  EXPECT_THAT(bench.bisection.steps, Contains(testing::Field(&Step::answer, Answer::unknown)));
}

TEST(Bisection, WeighsNoTurnThatWasTooShortToTell) {
  MadeBench bench(line_that_leaks_from(23));
  int soaks_of_parent = 0;
  bench.distort = [&](std::size_t number, Step& step) {
    if (number == 22 && step.length == 100 && ++soaks_of_parent == 2) step.reading = {Level{500, 0, 1000}};
  };
  EXPECT_THAT(bench.search().candidates, ElementsAre("23"));
  EXPECT_GE(soaks_of_parent, 2);
}

TEST(Bisection, FindsAFaultThatOnceTookLongerToShow) {
  MadeBench bench(line_that_leaks_from(5));
  bench.distort = [](std::size_t number, Step& step) {
    if (number < 27 && step.length < 500) step.reading = {Level{0, 0, 1}};
  };
  EXPECT_THAT(bench.search().candidates, ElementsAre("5"));
}

TEST(Bisection, PassesOverALargerFaultAtTheSameSiteThatWasFixed) {
  MadeHistory history = MadeHistory::line(100);
  history.set_from(20, "order_bytes", 900);
  history.set_from(70, "order_bytes", 0);
  history.set_from(73, "order_bytes", 100);
  EXPECT_THAT(MadeBench(history).search().candidates, ElementsAre("73"));
}

TEST(Bisection, FollowsAFunctionIntoANamespace) {
  MadeHistory history = line_that_leaks_from(11);
  history.from(30, [](MadeCommit& commit) { commit.order_function = "v2::take_order"; });
  MadeBench bench(history);
  bench.reads_source = false;
  EXPECT_THAT(bench.search().candidates, ElementsAre("11"));
}

TEST(Bisection, RecoversFromAWrongAnswer) {
  for (const std::size_t liar : {20, 10}) {
    MadeBench bench(line_that_leaks_from(14));
    bench.distort = [&, has_lied = false](std::size_t number, Step& step) mutable {
      if (number == liar && !std::exchange(has_lied, true))
        step.reading = bench.reading_of(bench.history.commits[liar < 14 ? 40 : 0]);
    };
    EXPECT_THAT(bench.search().candidates, ElementsAre("14")) << liar;
  }
}

TEST(Bisection, BuildsFromScratchWhatAnotherBuildHasSpoilt) {
  MadeBench bench(line_that_leaks_from(14));
  bench.distort = [](std::size_t number, Step& step) {
    if (number > 11 && number < 17 && !step.is_clean)
      step = {.commit = step.commit,
              .length = step.length,
              .has_failed_to_build = true,
              .trouble = "its build failed"};
  };
  EXPECT_THAT(bench.search().candidates, ElementsAre("14"));
}

TEST(Bisection, GoesOnWhereItWasStopped) {
  MadeBench whole(line_that_leaks_from(33, 100));
  MadeBench halves(whole.history);
  halves.most_steps = 5;
  EXPECT_THROW(halves.search(), Stop);
  EXPECT_THAT(halves.bisection.candidates, testing::AllOf(Contains("33"), testing::SizeIs(testing::Le(13))));
  halves.most_steps = whole.most_steps;
  EXPECT_THAT(halves.search().candidates, ElementsAre("33"));
  EXPECT_EQ(halves.bisection.steps.size(), whole.search().steps.size());
}

}  // namespace
}  // namespace heapsoak::bisect
