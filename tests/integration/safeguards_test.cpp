// Secrets stay out of what is stored and served, nothing is overwritten, and huge inputs are refused.
#include <gmock/gmock.h>

#include <csignal>

#include "base/error.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// With $HEAPSOAK for the program.
Outcome shell_in(const Sandbox& folder, const std::string& script) {
  return run_program({"env", "HEAPSOAK=" + heapsoak_command({}).front(), "bash", "-c", script},
                     folder.path());
}

std::string files_with(const Sandbox& folder, const std::string& text, const std::string& where) {
  return shell_in(folder, fmt::format("grep -Rla -e {} {}", text, where)).out;
}

std::string secret_config(const std::string& secret, const std::string& colour) {
  return fmt::format(R"(# It was postgres://app:{0}0@db before.
x-env: &env {{PGPASSWORD: {0}1, COLOUR: {1}, URL: "redis://:{0}2@cache", MALLOC_ARENA_MAX: 2}}
allocators: [{{name: glibc, env: {{LICENCE_TOKEN: {0}3, MALLOC_TOP_PAD_: 4096}}}}]
workloads:
  - name: server
    command: [sh, -c, 'echo $PGPASSWORD $URL "$@"; while :; do sleep 0.05; done', sh, --password, {0}4, "--api-key={0}5"]
    load: "true --url=postgres://app:{0}6@db/shop -H 'Authorization: Bearer {0}7'"
    env: *env
  - {{name: module, module: nightly.so, params: {{do: work, auth_token: {0}8}}, tolerance: {{time: 900%}}}}
)",
                     secret, colour);
}

TEST(Secrets, AreNeitherStoredNorShownAndRotatingThemFailsNothing) {
  const Sandbox folder;
  const auto night = [&](const std::string& secret, const std::string& colour, const std::string& build) {
    build_nightly(folder, {build});
    folder.write("soak.yaml", secret_config(secret, colour));
    SoakOutcome run =
        heapsoak_in(folder, "run soak.yaml --duration 2s --checks regression --history h --listen off");
    EXPECT_THAT(run.out + run.err, AllOf(Not(HasSubstr("hunter")), Not(HasSubstr("marine"))));
    return run;
  };
  const SoakOutcome first = night("hunterA", "ultramarine", "-DTIME=100");
  ASSERT_EQ(first.status, 0) << first.out << first.err;
  EXPECT_EQ(first.report["allocators"][0]["env"],
            Json({{"LICENCE_TOKEN", "***"}, {"MALLOC_TOP_PAD_", "4096"}}));
  EXPECT_EQ(first.report["workloads"][1]["params"], Json({{"do", "work"}, {"auth_token", "***"}}));
  EXPECT_EQ(folder.read("h/latest/logs/server.glibc.log").substr(0, 47),
            "*** redis://:***@cache --password *** --api-key");

  const SoakOutcome rotated = night("hunterB", "ultramarine", "-DTIME=101");
  EXPECT_EQ(rotated.status, 0) << rotated.out;
  EXPECT_EQ(rotated.cell("server")["baseline"]["changes"], Json::array());
  EXPECT_TRUE(rotated.cell("module")["baseline"]["time_ratio"].is_number());

  const SoakOutcome changed = night("hunterB", "aquamarine", "-DTIME=101");
  EXPECT_EQ(changed.status, 3);
  EXPECT_EQ(changed.cell("server")["baseline"]["changes"], Json({"env.COLOUR changed"}));
  EXPECT_EQ(files_with(folder, "hunter -e marine", "h"), "");
  EXPECT_THAT(files_with(folder, "MALLOC_ARENA_MAX", "h/latest/"), HasSubstr("run.db"));
}

TEST(Secrets, AreNotServedAndAReloadTakesTheirNewValues) {
  LiveSoak daemon("serve", secret_config("hunterA", "red"), "",
                  [](const Sandbox& folder) { build_nightly(folder); });
  const pid_t before = daemon.workers().at("server/glibc");
  daemon.folder().write("soak.yaml", secret_config("hunterB", "red"));
  ASSERT_TRUE(daemon.reload());
  EXPECT_TRUE(eventually([&] { return daemon.workers()["server/glibc"] != before; }));
  for (const char* path : {"/", "/metrics", "/api/v1/report"})
    EXPECT_THAT(run_program({"curl", "-s", daemon.url(path)}).out,
                AllOf(HasSubstr("server"), Not(HasSubstr("hunter"))));
  daemon.stop(SIGTERM);
  EXPECT_EQ(files_with(daemon.folder(), "hunter", "out"), "");
}

// It prints its arguments and fails, as a server does that refuses a token.
constexpr const char* refusing_script =
    "#!/bin/sh\necho bad token Zq7made3up1 for Bearer user \"$@\"\nexit 1\n";

TEST(UnclearWords, AreMaskedInTheCommandTheLoadTheCheckAndWhatThosePrint) {
  const Sandbox folder;
  folder.write("refuse", refusing_script);
  fs::permissions(folder / "refuse", fs::perms::owner_all);
  folder.write("a1b2c3.conf", "");
  const Words words{"-H",
                    "Authorization:Bearer Zq7made3up1",
                    "-uuser:Zq7made3up2",
                    "https://Zq7made3up3@host/",
                    "Zq7made3up4",
                    "a1b2c3.conf",
                    "-Xmx256m"};
  Words command{"./refuse"};
  command.insert(command.end(), words.begin(), words.end());
  const SoakOutcome crash = exec_in(folder, "--allocators glibc", command);
  EXPECT_EQ(crash.report["workloads"][0]["command"],
            Json({"./refuse", "-H", "Authorization:Bearer ***", "-u***", "https://***@host/", "***",
                  "a1b2c3.conf", "-Xmx256m"}));
  EXPECT_THAT(crash.out, HasSubstr("bad token *** for Bearer user"));
  EXPECT_EQ(files_with(folder, "made3up", "out"), "");

  fs::remove_all(folder / "out");
  const SoakOutcome load = exec_in(folder, "--allocators glibc --duration 3s", {"sleep", "60"},
                                   {"--load", "./refuse -A user:Zq7made3up1"});
  EXPECT_THAT(load.out, AllOf(HasSubstr("bad token ***"), Not(HasSubstr("made3up"))));
  EXPECT_EQ(files_with(folder, "made3up", "out"), "");

  for (const char* check :
       {"command:./refuse Zq7made3up1", "output:Zq7made3up1", "https://host/?Zq7made3up1"}) {
    fs::remove_all(folder / "out");
    const SoakOutcome unready =
        exec_in(folder, "--allocators glibc --ready-timeout 1s", {"sleep", "60"}, {"--ready", check});
    EXPECT_EQ(unready.status, 2);
    EXPECT_THAT(unready.err, AllOf(HasSubstr("***"), Not(HasSubstr("made3up"))));
  }
}

TEST(UnclearWords, ThatChangeAreReportedAndTheCellsAreStillCompared) {
  const Sandbox folder;
  const auto night = [&](const std::string& word) {
    folder.write("soak.yaml", fmt::format("# It was {0}0.\nallocators: [glibc]\nworkloads:\n"
                                          "  - {{name: a, command: sh -c 'sleep 60' {0}}}\n",
                                          word));
    return heapsoak_in(folder, "run soak.yaml --duration 1s --checks regression --history h --listen off");
  };
  ASSERT_EQ(night("Zq7made3up1").status, 0);
  const SoakOutcome rotated = night("Zq7made3up2");
  EXPECT_EQ(rotated.status, 0) << rotated.out;
  EXPECT_EQ(rotated.cell("a")["baseline"]["changes"], Json({"a masked word of the command changed"}));
  EXPECT_TRUE(rotated.cell("a")["baseline"]["resident_bytes"].is_object());
  EXPECT_EQ(files_with(folder, "made3up", "h"), "");
  folder.write("Zq7made3up2", "");
  EXPECT_EQ(night("Zq7made3up2").cell("a")["baseline"]["changes"], Json::array());
}

TEST(NextCommand, IsReadyToRunOnATerminalAloneAndNeverShowsANamedSecret) {
  const Sandbox folder;
  ASSERT_EQ(run_program({"cc", "-fno-builtin", source_dir() / "tests/released/stored_program.c", "-o",
                         folder / "program"})
                .status,
            0);
  const Outcome terminal = shell_in(
      folder,
      "script -qec \"$HEAPSOAK exec --allocators glibc --duration 6s --listen off --out out --env COLOUR=red "
      "-- ./program leak --password=swordfish Zq7made3up1\" /dev/null");
  EXPECT_THAT(terminal.out, HasSubstr("--env COLOUR=red -- ./program leak '--password=***' Zq7made3up1"));
  EXPECT_EQ(files_with(folder, "made3up -e swordfish", "out"), "");
  EXPECT_THAT(heapsoak_in(folder, "report out").out,
              HasSubstr("--env COLOUR=\"$COLOUR\" -- ./program leak '--password=***' '***'"));
}

TEST(LoopbackServer, RefusesAForeignHost) {
  const LiveSoak daemon("serve", "workloads: [{name: a, builtin: compute, rate: 10}]",
                        "--allocators glibc --allow-host Soak.example --allow-host other.example");
  const auto status_for = [&](const std::string& host) {
    return run_program({"curl", "-so/dev/null", "-w%{http_code}", "-HHost: " + host, daemon.url("/metrics")})
        .out;
  };
  for (const char* own :
       {"localhost:80", "LOCALHOST.", "127.0.0.1", "[::1]:19743", "soak.example:443", "other.example"})
    EXPECT_EQ(status_for(own), "200") << own;
  for (const char* foreign :
       {"attacker.example", "localhost.attacker.example", "127.0.0.1.attacker.example:80"})
    EXPECT_EQ(status_for(foreign), "403") << foreign;
}

TEST(Overwriting, ImportKeepsAnExistingTrace) {
  const Sandbox folder;
  folder.write("log", "1: malloc 0x10 8\n");
  folder.write("t", "precious");
  const SoakOutcome refused = heapsoak_in(folder, "import log -o t");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("--force"));
  EXPECT_EQ(folder.read("t"), "precious");
  EXPECT_EQ(heapsoak_in(folder, "import log -o t --force").status, 0);
  EXPECT_NE(folder.read("t"), "precious");
}

TEST(Overwriting, ServeKeepsAFinishedRun) {
  const Sandbox folder;
  soak_in(folder, "workloads: [{name: a, builtin: compute}]", "--calls 10 --allocators glibc");
  const std::string before = folder.read("out/run.db") + folder.read("out/report.json");
  const SoakOutcome refused =
      heapsoak_in(folder, "serve soak.yaml --out out --listen off --allocators glibc");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("choose another folder"));
  EXPECT_TRUE(folder.read("out/run.db") + folder.read("out/report.json") == before);
}

TEST(HugeInputs, AreRefusedUnderACapOnMemory) {
  const Sandbox folder;
  std::string aliases = "x-a: &a " + std::string(120'000, 'a') + "\nworkloads: [{name: a, command: [sh";
  for (int made = 0; made < 30'000; ++made) aliases += ", *a";
  folder.write("aliases.yaml", aliases + "]}]\n");
  for (const auto& [script, cause] : std::vector<std::pair<std::string, std::string>>{
           {"$HEAPSOAK check aliases.yaml", "limit of 4.00 MiB of text"},
           {"tr '\\0' , </dev/zero | $HEAPSOAK analyze -", "line 1 is longer than the limit of 1.00 MiB"},
           {"yes 1,,,,,,,,,,,,,,,,,,,,,1 | head -c 20M | $HEAPSOAK analyze -",
            "limit of 10,000,000 empty cells"},
           {"truncate -s 2G large.csv; $HEAPSOAK analyze large.csv", "larger than the limit of 1.00 GiB"},
           {"tr '\\0' 1 </dev/zero | $HEAPSOAK import - -o t", "longer than the limit of 4.00 MiB"},
           {"(echo '1: malloc 0x10 8'; yes '' | head -c 400M) | zstd >log; $HEAPSOAK import log -o t",
            "more than the limit of 1,000 times its size"}}) {
    const Outcome refused = shell_in(folder, "ulimit -v 700000; " + script);
    EXPECT_EQ(refused.status, 2) << script;
    EXPECT_THAT(refused.err, HasSubstr(cause));
  }
}

TEST(DescriptorLimit, ThatIsTooLowIsRefusedAndTheOneItAsksForIsEnough) {
  const Sandbox folder;
  std::string config = "allocators: [glibc, jemalloc]\nworkloads:\n";
  for (int made = 0; made < 12; ++made) config += fmt::format("  - {{name: w{}, builtin: compute}}\n", made);
  folder.write("soak.yaml", config);
  const std::string run = "; $HEAPSOAK run soak.yaml --calls 50 --listen 127.0.0.1:0 --out out";
  const Outcome refused = shell_in(folder, "ulimit -n 64" + run);
  ASSERT_EQ(refused.status, 2);
  ASSERT_THAT(refused.err, AllOf(HasSubstr("needs "), HasSubstr("the hard limit is 64")));
  const int needed = std::stoi(refused.err.substr(refused.err.find("needs ") + 6));
  const SoakOutcome enough =
      with_report(shell_in(folder, fmt::format("ulimit -n {}; ulimit -S -n 64{}", needed, run)), folder);
  for (const Json& cell : enough.cells()) EXPECT_EQ(cell["counted_calls"], 50) << enough.out << enough.err;
}

}  // namespace
}  // namespace heapsoak::test
