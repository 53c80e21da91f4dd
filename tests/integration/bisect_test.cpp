#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "base/commit.hpp"
#include "base/text.hpp"
#include "support/made_history.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* module_workload = "{name: shop, module: shop.so, tolerance: {time: 900%}}";
constexpr const char* command_workload = "{name: shop, command: ./shop}";

class Bisect : public testing::Test {
 protected:
  // The config is in the tree, and in no commit.
  void make(const std::string& length = "calls: 20000", const std::string& workload = module_workload) {
    ids = history.write(tree);
    replace_file(tree / "soak.yaml",
                 fmt::format("{}\nallocators: [glibc]\nworkloads: [{}]\n", length, workload));
  }
  Words command(const Words& more) const {
    Words words{"bisect", "--out", folder / "out"};
    words.insert(words.end(), more.begin(), more.end());
    return heapsoak_command(words);
  }
  SoakOutcome bisect_with(const Words& more) const {
    return with_report(run_program(command(more), tree), folder);
  }
  SoakOutcome bisect(const std::string& build = "make shop.so") const {
    return bisect_with({"soak.yaml", "--good", ids.front(), "--build", build});
  }
  void expect_culprit(const SoakOutcome& run, std::size_t number) const {
    ASSERT_EQ(run.status, 0) << run.out << run.err;
    EXPECT_EQ(run.report["bisection"]["first_bad"], ids.at(number)) << run.out << run.err;
  }
  std::string state_of_tree() const { return run_program({"find", ".", "-printf", "%p %s %T@\n"}, tree).out; }

  Sandbox folder;
  fs::path tree = folder / "my shop";
  MadeHistory history = MadeHistory::line(6);
  Words ids;
};

TEST_F(Bisect, NamesTheCommitOfALeakBesideAnotherAndLeavesTheTreeAlone) {
  history = MadeHistory::line(14);
  history.commits[6].parents = {2};
  history.commits[11].parents = {5, 10};
  history.set_from(8, "order_bytes", 200);
  history.set_from(1, "audit_bytes", 300);
  history.set_from(13, "audit_bytes", 0);
  history.commits[5].is_broken = true;
  make();
  const std::string before = state_of_tree();
  const SoakOutcome run =
      bisect(fmt::format("pwd >'{}' && make -C '{}' shop.so", (folder / "place").string(), tree.string()));
  expect_culprit(run, 8);
  EXPECT_EQ(state_of_tree(), before);
  EXPECT_FALSE(fs::exists(trim(folder.read("place"))));
  const Json& found = run.report["bisection"];
  EXPECT_THAT(found["candidates"], ElementsAre(ids[8]));
  EXPECT_EQ(found["culprits"][0]["tested_against"], ids[7]);
  EXPECT_NEAR(found["culprits"][0]["jump"]["value"].get<double>(), 200, 50);
  EXPECT_THAT(run.out, testing::AllOf(HasSubstr("\"Change 8\""),
                                      HasSubstr("+  const long order_bytes = 200;"), Not(HasSubstr("/* 8"))));
  EXPECT_THAT(run.err, testing::ContainsRegex("commits left, about [0-9] steps"));
  EXPECT_EQ(run.report["commit"]["id"], ids.back());
  const SoakOutcome again = with_report(run_program(heapsoak_command({"report", folder / "out"})), folder);
  EXPECT_EQ(again.status, 0);
  EXPECT_EQ(again.out, run.out);
}

TEST_F(Bisect, StepsAroundWhatHangsFailsToStartOrCrashesAndGivesTheRange) {
  history.set_from(3, "receipts_left_open", 2);
  history.commits[1].constants["hangs"] = 1;
  history.commits[2].constants["fails_to_start"] = 1;
  history.commits[3].constants["crashes_at"] = 5;
  make("duration: 6s", command_workload);
  const SoakOutcome run = bisect("make shop");
  EXPECT_EQ(run.status, 3) << run.out << run.err;
  EXPECT_THAT(run.report["bisection"]["candidates"], ElementsAre(ids[4], ids[3], ids[2], ids[1]));
  EXPECT_TRUE(run.report["bisection"]["first_bad"].is_null());
  EXPECT_EQ(run.report["bisection"]["fault"]["part"], "descriptors");
  EXPECT_THAT(run.out, HasSubstr("SIGSEGV"));
}

TEST_F(Bisect, GivesEachStepOfARiseInCounts) {
  history.set_from(2, "scraps", 3);
  history.set_from(5, "scraps", 6);
  make("calls: 3000");
  const SoakOutcome run = bisect();
  expect_culprit(run, 2);
  const Json& culprits = run.report["bisection"]["culprits"];
  ASSERT_EQ(culprits.size(), 2);
  EXPECT_THAT(culprits[1]["commits"], ElementsAre(ids[5]));
  EXPECT_NEAR(culprits[1]["share"].get<double>(), 0.75, 0.02);
}

TEST_F(Bisect, SeesARiseInCountsBehindASavingThatCameAndWent) {
  history.set_from(0, "audit_bytes", 16);
  history.set_from(1, "audit_bytes", 0);
  history.set_from(2, "scraps", 3);
  history.set_from(5, "audit_bytes", 16);
  make("calls: 3000", "{name: shop, module: shop.so, tolerance: {time: 900%}, allow: [leak]}");
  expect_culprit(bisect(), 2);
}

TEST_F(Bisect, FindsARiseInMemory) {
  history.set_from(4, "stock_megabytes", 30);
  make("calls: 3000");
  expect_culprit(bisect(), 4);
}

TEST_F(Bisect, FindsARiseInTime) {
  history = MadeHistory::line(2);
  history.set_from(1, "sums", 20'000);
  make("duration: 3s", "{name: shop, module: shop.so}");
  expect_culprit(bisect(), 1);
}

TEST_F(Bisect, RefusesEndsThatAreNotGoodAndBad) {
  history.set_from(2, "order_bytes", 200);
  history.set_from(5, "order_bytes", 0);
  history.commits[1].is_broken = true;
  make();
  for (const auto& [good, bad, cause] : std::vector<std::tuple<std::string, std::string, std::string>>{
           {ids[0], "HEAD", "is not bad"},
           {ids[2], ids[4], "is not good"},
           {ids[1], ids[4], "cannot be tested: its build exited with status 2: shop.c"},
           {ids[4], ids[2], "are they swapped?"},
           {"main", "HEAD", "the same commit"},
           {"v9", "HEAD", "--good: 'v9' is not one commit"}}) {
    fs::remove_all(folder / "out");
    const SoakOutcome run =
        bisect_with({"soak.yaml", "--good", good, "--bad", bad, "--build", "make shop.so"});
    EXPECT_EQ(run.status, 2) << run.out;
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
  // The user's build is no commit's.
  run_program({"make", "shop.so"}, tree);
  EXPECT_THAT(bisect_with({"soak.yaml", "--good", ids[0]}).err, HasSubstr("give --build"));
}

TEST_F(Bisect, KeepsNoSecretAndNoServerOfABuild) {
  make();
  const SoakOutcome run = bisect(fmt::format(
      "setsid sh -c 'echo $$ >{0}; exec sleep 600' & until [ -s {0} ]; do :; done; export API_TOKEN=sEkr1tAAA; echo error: $API_TOKEN; false",
      (folder / "server").string()));
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("error: ***"));
  EXPECT_EQ(run_program({"grep", "-r", "sEkr1tAAA", folder / "out"}).status, 1);
  const std::string server = fmt::format("/proc/{}/cmdline", trim(folder.read("server")));
  EXPECT_TRUE(eventually([&] { return try_read_file(server).value_or("").empty(); }));
}

TEST_F(Bisect, LeadsABuildFileAndAVariableThatNameTheTreeIntoItsOwn) {
  history.set_from(4, "order_bytes", 200);
  history.from(0, [&](MadeCommit& commit) {
    commit.files = {{"rules.mk", fmt::format("all:\n\tmake -C '{}' shop.so\n", tree.string())}};
  });
  make();
  replace_file(tree / "key", "");
  const std::string before = state_of_tree();
  Words words = command({"soak.yaml", "--good", ids.front(), "--build",
                         R"(test -e "$KEY" && touch "$WORKSPACE/stamp" && make -f rules.mk)"});
  words.insert(words.begin(), {"env", "WORKSPACE=" + tree.string(), "KEY=" + (tree / "key").string()});
  expect_culprit(with_report(run_program(words, tree), folder), 4);
  EXPECT_EQ(state_of_tree(), before);
}

TEST_F(Bisect, LetsNoBuildWriteToAPathThatItWorksOut) {
  if (run_program({"unshare", "--map-root-user", "--mount", "mount", "--bind", "/tmp", "/tmp"}).status != 0)
    GTEST_SKIP() << "this system allows no mount namespace";
  make();
  const std::string before = state_of_tree();
  const SoakOutcome run =
      bisect(fmt::format("cd '{}' && LC_ALL=C touch my*/stamp my*/Makefile", tree.parent_path().string()));
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("A build may only read your tree"));
  EXPECT_EQ(state_of_tree(), before);
}

TEST_F(Bisect, TellsTwoLinesOfAScriptApart) {
  history = MadeHistory::line(2);
  const auto script = [](const char* called) {
    return fmt::format(
        "import time\nKEPT = []\ndef ours():\n    KEPT.append(bytearray(4000))\ndef other():\n    KEPT.append(bytearray(9000))\n"
        "while True:\n    {}\n    time.sleep(0.004)\n",
        called);
  };
  for (std::size_t number = 0; const char* called : {"pass", "other()", "ours()"})
    history.commits[number++].files["app.py"] = script(called);
  make("duration: 4s", "{name: app, command: /usr/bin/python3 app.py}");
  const SoakOutcome run = bisect_with({"soak.yaml", "--good", ids[0]});
  expect_culprit(run, 2);
  EXPECT_EQ(run.report["bisection"]["fault"]["function"], "ours");
}

TEST_F(Bisect, SaysWhatAShallowCloneMustFetch) {
  make();
  git_in(folder.path(), {"clone", "--quiet", "--depth=2", "file://" + tree.string(), "shallow"});
  const Outcome run = run_program(command({"--good", ids[0], "--", "./shop"}), folder / "shallow");
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("git fetch --unshallow"));
}

TEST_F(Bisect, GivesTheRangeAtCtrlCAndGoesOn) {
  history = MadeHistory::line(16);
  history.set_from(11, "order_bytes", 200);
  make();
  const std::string build = fmt::format(
      "echo >>{0}/builds; if [ $(wc -l <{0}/builds) = 4 ]; then echo $$ >{0}/waiting; exec sleep 600; fi; make shop.so",
      folder.path().string());
  Words words{"soak.yaml", "--good", ids[0], "--build", build};
  Program first(command(words), tree);
  ASSERT_TRUE(eventually([&] { return !try_read_file(folder / "waiting").value_or("").empty(); }));
  const SoakOutcome stopped = with_report(first.stop(SIGINT), folder);
  EXPECT_EQ(stopped.status, 3);
  EXPECT_THAT(stopped.report["bisection"]["candidates"],
              testing::AllOf(testing::SizeIs(8), Contains(ids[11])));
  EXPECT_NE(::kill(std::stoi(folder.read("waiting")), 0), 0);
  words.emplace_back("--resume");
  const SoakOutcome resumed = bisect_with(words);
  expect_culprit(resumed, 11);
  EXPECT_THAT(resumed.err, Not(HasSubstr("Soaking the")));
  words.at(2) = ids[1];
  EXPECT_THAT(bisect_with(words).err, HasSubstr("--resume: the bisection in"));
}

TEST_F(Bisect, TakesWhatOldCommitsLackFromTheUsersTree) {
  history = MadeHistory::line(3);
  history.set_from(2, "order_bytes", 400);
  history.from(3, [&](MadeCommit& commit) {
    commit.files = {{"ci/start", fmt::format("#!/bin/sh\n. \"$(dirname \"$0\")/settings\"\nexec '{}/shop'\n",
                                             tree.string())},
                    {"ci/settings", ""}};
  });
  make();
  replace_file(tree / "check", "#!/bin/sh\ncat notes.txt\n");
  fs::permissions(tree / "check", fs::perms::owner_all);
  replace_file(tree / "notes.txt", "");
  const SoakOutcome run = bisect_with({"--good", ids[0], "--build", "make shop", "--duration", "200s",
                                       "--ready", "command:./check", "--", "ci/start"});
  expect_culprit(run, 2);
  EXPECT_THAT(run.report["bisection"]["notes"],
              Contains(HasSubstr("check, ci/settings, ci/start, notes.txt")));
}

TEST_F(Bisect, ChecksOutSubmodules) {
  history.set_from(3, "order_bytes", 200);
  const Words inner = history.write(folder / "library");
  fs::create_directory(tree);
  git_in(tree, {"init", "--quiet"});
  git_in(tree, {"submodule", "--quiet", "add", folder / "library", "lib"});
  for (const std::string& id : inner) {
    git_in(tree / "lib", {"checkout", "--quiet", id});
    git_in(tree, {"commit", "--quiet", "--all", "--message=Update"});
    ids.push_back(git_in(tree, {"rev-parse", "HEAD"}));
  }
  replace_file(tree / "soak.yaml", "calls: 20000\nworkloads: [{name: shop, module: lib/shop.so}]");
  const std::string before = state_of_tree();
  const SoakOutcome run = bisect("make -C lib shop.so");
  expect_culprit(run, 3);
  EXPECT_THAT(run.out, HasSubstr("+  const long order_bytes = 200;"));
  EXPECT_EQ(state_of_tree(), before);
}

TEST_F(Bisect, IsNotMisledByABuildThatIsNotRedone) {
  history.set_from(4, "order_bytes", 200);
  make();
  expect_culprit(bisect("{ [ -e kept ] || { make shop.so && mv shop.so kept; }; } && cp kept shop.so"), 4);
}

TEST_F(Bisect, GoesOnFromAFailedNight) {
  history.set_from(4, "scraps", 3);
  make("calls: 3000");
  const auto night = [&](std::size_t commit) {
    git_in(tree, {"checkout", "--quiet", ids[commit]});
    run_program({"make", "shop.so"}, tree);
    return with_report(run_program(heapsoak_command({"run", "soak.yaml", "--history", folder / "nights",
                                                     "--out", folder / "out", "--listen", "off"}),
                                   tree),
                       folder);
  };
  EXPECT_EQ(night(1).report["commit"], (Json{{"id", ids[1]}, {"dirty", false}}));
  replace_file(tree / "Makefile", read_file(tree / "Makefile", mib) + "\n");
  const SoakOutcome failed = night(6);
  EXPECT_EQ(failed.report["commit"], (Json{{"id", ids[6]}, {"dirty", true}}));
  EXPECT_EQ(failed.cell("shop")["baseline"]["commit"]["id"], ids[1]);
  const Json& finding = failed.cell("shop")["findings"][0];
  const std::string range = short_id(ids[1]) + ".." + short_id(ids[6]);
  EXPECT_THAT(finding["message"], HasSubstr(range));
  EXPECT_THAT(folder.read("out/report.html"), HasSubstr(range));
  EXPECT_THAT(
      finding["advice"],
      testing::EndsWith(fmt::format(
          "heapsoak bisect --good {} --bad {} --build 'BUILD' --allocators glibc soak.yaml --workloads shop",
          short_id(ids[1]), short_id(ids[6]))));
  fs::remove(folder / "out");
  const SoakOutcome run =
      bisect_with({"soak.yaml", "--history", folder / "nights", "--build", "make shop.so"});
  expect_culprit(run, 4);
  EXPECT_EQ(run.report["bisection"]["good"], ids[1]);
}

TEST(Commit, IsNullOutsideAGitTree) {
  EXPECT_TRUE(soak("calls: 10\nallocators: [glibc]\nworkloads: [{name: a, builtin: compute}]")
                  .report.at("commit")
                  .is_null());
}

}  // namespace
}  // namespace heapsoak::test
