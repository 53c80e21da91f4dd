// How stacks are printed, and the files that give them to other tools.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <regex>
#include <set>

#include "base/text.hpp"
#include "support/http.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::ContainsRegex;
using testing::Not;

// The first figure on pprof's line for a function: what it has allocated itself.
double in_pprof(const std::string& profile, const std::string& sample_type, const std::string& function) {
  const Sandbox home;
  const Outcome top = run_program({"env", "HOME=" + home.path().string(), "go", "tool", "pprof", "-top",
                                   "-symbolize=none", "-unit=B", "-sample_index=" + sample_type, profile});
  for (const std::string& line : split(top.out, '\n')) {
    if (line.ends_with(" " + function)) return std::stod(line);
  }
  throw std::runtime_error(top.out + top.err);
}

TEST(Stacks, ThroughALibraryShowTheUsersOwnLine) {
  const Sandbox folder;
  folder.write("own.c", R"(#include <sqlite3.h>
#include <unistd.h>
int main(void) {
  sqlite3* database;
  sqlite3_stmt* statement;
  sqlite3_open(":memory:", &database);
  for (;; usleep(200)) sqlite3_prepare_v2(database, "select 1 + 2, 'a' union select 3, 'b'", -1, &statement, 0);
})");
  ASSERT_EQ(run_program({"cc", "-g", "own.c", "-o", "own", "-lsqlite3"}, folder.path()).status, 0);
  const SoakOutcome run = exec_in(folder, "--allocators glibc --duration 4s", {"./own"});
  EXPECT_THAT(
      run.out,
      ContainsRegex(
          "1\\. grew by[^\n]*\n[^\n]*\n +from [0-9]+ frames in libsqlite3.so.0\n[^\n]*\n +from main \\(own.c:7\\)"));
}

TEST(Stacks, OfAModulesStringsAreItsOwn) {
  const Sandbox folder;
  folder.write(
      "m.cpp",
      "#include <string>\nextern \"C\" int heapsoak_call() { return (new std::string(\"a\"))->append(3000, 'x').append(\"b\").empty(); }");
  compile_library(folder, {"-g", "m.cpp", "-lstdc++", "-o", "m.so"});
  const SoakOutcome run =
      soak_in(folder, "workloads: [{name: m, module: m.so}]", "--allocators glibc --calls 20000");
  EXPECT_EQ(run.cell("m")["findings"].at(0)["sites"].at(0)["frames"], Json{"heapsoak_call (m.cpp:2)"})
      << run.out;
}

TEST(Stacks, OfRustAreDemangledInBothSchemes) {
  for (const Words& flags :
       {Words{"-g"}, Words{"-g", "-Csymbol-mangling-version=v0"}, Words{"-Csymbol-mangling-version=v0"}}) {
    const Sandbox folder;
    Words compile{"/usr/bin/rustc", source_dir() / "tests/programs/cycle.rs", "-o", "cycle"};
    compile.insert(compile.end(), flags.begin(), flags.end());
    ASSERT_EQ(run_program(compile, folder.path()).status, 0);
    const SoakOutcome run = exec_in(folder, "--allocators glibc --duration 3s", {"./cycle"});
    EXPECT_THAT(run.out, ContainsRegex("1\\. grew by[^\n]*\n +in +<?cycle::Registry<(T|u8|_)>>?::enrol"))
        << flags.back();
    EXPECT_THAT(run.out, Not(ContainsRegex("_RN|_ZN|\\$LT\\$|::h[0-9a-f]{16}")));
  }
}

TEST(Profiles, OfAPassingModuleAreReadByPprof) {
  const Sandbox folder;
  build_nightly(folder);
  const SoakOutcome run =
      soak_in(folder, "workloads:\n" + nightly_scenario("hold"), "--allocators glibc --duration 3s");
  ASSERT_THAT(failing_kinds(run.cell("hold")), testing::IsEmpty()) << run.out;
  const std::string profile = folder / "out/profiles/hold.glibc.pb.gz";
  EXPECT_NEAR(in_pprof(profile, "inuse_space", "touched") / 32e6, 1, 0.3);
  EXPECT_NEAR(in_pprof(profile, "inuse_objects", "touched") / 32'000, 1, 0.3);
  const std::string folded = folder.read("out/profiles/hold.glibc.folded");
  EXPECT_THAT(folded, ContainsRegex("\\(nightly.c:[0-9]+\\);touched \\(scenario.h:[0-9]+\\) [0-9]+\n"));
  fs::remove_all(folder / "out/profiles");
  heapsoak_in(folder, "report out");
  EXPECT_EQ(folder.read("out/profiles/hold.glibc.folded"), folded);
}

TEST(Profiles, AddUpToAHeapThatIsReplacedInBursts) {
  const Sandbox folder;
  folder.write("ring.c", R"(#include <stdlib.h>
#include <unistd.h>
void* ring[4000];
int main(void) {
  for (long made = 1;; ++made) {
    free(ring[made % 4000]);
    ring[made % 4000] = malloc(2000);
    if (made > 4000 && made % 20 == 0) usleep(10000);
  }
})");
  ASSERT_EQ(run_program({"cc", "ring.c", "-o", "ring"}, folder.path()).status, 0);
  exec_in(folder, "--allocators glibc --duration 8s", {"./ring"});
  EXPECT_NEAR(in_pprof(folder / "out/profiles/ring.glibc.pb.gz", "inuse_space", "main") / 8e6, 1, 0.1);
}

TEST(Profiles, MayHaveMegabytesOfNames) {
  const Sandbox folder;
  const auto name = [](int chain, int link) {
    return fmt::format("f{}_{}_{}", chain, link, std::string(280, 'x'));
  };
  std::string source = "#include <stdlib.h>\n#include <unistd.h>\n";
  std::string calls;
  for (int chain = 0; chain < 400; ++chain) {
    for (int link = 0; link < 12; ++link)
      source += fmt::format("void* {}(int n) {{ return {}(n); }}\n", name(chain, link),
                            link == 0 ? "malloc" : name(chain, link - 1));
    calls += name(chain, 11) + "(1 << 20);\n";
  }
  folder.write("long.c", source + "int main(void) {" + calls + "pause(); }");
  ASSERT_EQ(run_program({"cc", "long.c", "-o", "long"}, folder.path()).status, 0);
  const SoakOutcome run = exec_in(folder, "--allocators glibc --duration 4s", {"./long"});
  EXPECT_THAT(failing_kinds(run.cell("long")), testing::IsEmpty()) << run.out;
  EXPECT_GT(fs::file_size(folder / "out/profiles/long.glibc.folded"), mib);
}

TEST(Profiles, GiveEachFrameAnAddressOfItsOwnThatLasts) {
  LiveSoak live("serve",
                fmt::format("workloads: [{{name: a, command: ['{}', sessions]}}]", test_program("watched")),
                "--allocators glibc");
  const std::string url = live.url("/debug/pprof/allocs");
  ASSERT_TRUE(eventually([&] { return http_request(url).body.size() > 200; }));
  const std::string raw = run_program({"env", "HOME=" + live.folder().path().string(), "go", "tool", "pprof",
                                       "-raw", "-symbolize=none", url})
                              .out;
  live.stop(SIGTERM);
  const std::string later = run_program({"go", "tool", "pprof", "-raw", "-symbolize=none",
                                         live.folder() / "out/profiles/a.glibc.pb.gz"})
                                .out;
  const std::regex location(R"(\d+: (0x[0-9a-f]+) M=1 (.*))");
  std::set<std::string> addresses;
  for (auto each = std::sregex_iterator(raw.begin(), raw.end(), location); each != std::sregex_iterator();
       ++each) {
    EXPECT_TRUE(addresses.insert(each->str(1)).second) << raw;
    if (later.find(" M=1 " + each->str(2)) == std::string::npos) continue;
    EXPECT_THAT(later, testing::HasSubstr(each->str(1) + " M=1 " + each->str(2)));
  }
  EXPECT_GT(addresses.size(), 2) << raw;
  EXPECT_THAT(later, testing::HasSubstr(" M=1 main"));
}

TEST(Profiles, AreServedForEachCell) {
  LiveSoak live("serve",
                "workloads:\n" + scenario("heaps", "leak", 1000, "rate: 1000") +
                    fmt::format("  - {{name: a b, command: ['{}', sessions]}}\n", test_program("watched")),
                "--allocators glibc");
  for (const auto& [query, function] :
       {std::pair{"workload=leak&allocator=glibc", "touched"}, {"gc=1&workload=a%20b", "serve"}}) {
    const std::string url = live.url(std::string("/debug/pprof/heap?") + query);
    EXPECT_TRUE(eventually([&] { return http_request(url).body.size() > 200; })) << query;
    EXPECT_GT(in_pprof(url, "inuse_space", function), 0);
  }
  EXPECT_EQ(http_request(live.url("/debug/pprof/heap")).status, 400);
  EXPECT_EQ(http_request(live.url("/debug/pprof/heap?workload=none")).status, 404);
  live.stop(SIGTERM);
  EXPECT_EQ(std::distance(fs::directory_iterator(live.folder() / "out/profiles"), {}), 4);
}

TEST(SamplesFile, HasTheStoredSamplesAndNoFormula) {
  const Sandbox folder;
  soak_in(folder, R"(workloads: [{name: '=1+"a",b', builtin: cache}])", "--allocators glibc --calls 2000");
  const std::string read =
      run_program({"sqlite3", ":memory:", ".import --csv out/samples.csv s",
                   "SELECT count(*), sum(resident_bytes), min(workload), min(time) LIKE '20%Z' FROM s"},
                  folder.path())
          .out;
  const std::string stored(trim(sql(
      folder,
      "SELECT count(*), sum(resident_bytes) FROM samples JOIN processes ON process = id WHERE role = 'timed'")));
  EXPECT_EQ(read, stored + "|'=1+\"a\",b|1\n");
}

}  // namespace
}  // namespace heapsoak::test
