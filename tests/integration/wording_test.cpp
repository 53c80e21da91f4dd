// Reads what is printed as a person would: for every record of tests/corpus, and for a few fresh runs.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <regex>
#include <sstream>

#include "base/text.hpp"
#include "base/units.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// "1,200", "3.5 MiB", "12 days" or "8,982 calls", as a count, bytes or seconds.
const std::string figure = R"(([\d,.]+(?: (?:[KMGT]iB|B|ms|s|min|h|days|calls)\b)?))";

double value_of(std::string text) {
  static const std::map<std::string, double> units{{"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30},
                                                   {"TiB", 0x1p40}, {"ms", 1e-3},    {"min", 60},
                                                   {"h", 3600},     {"days", 86400}};
  std::erase(text, ',');
  const auto unit = units.find(split(text, ' ').back());
  return std::stod(text) * (unit != units.end() ? unit->second : 1);
}

// Gives how many sentences of growth it has read.
int expect_growth_to_add_up(const SoakOutcome& run) {
  static const std::regex growth(
      fmt::format("rose by (?:{0} a call, or )?{0} an hour: (?:from {0} to {0}|{0}) in {0}", figure));
  int sentences = 0;
  for (std::sregex_iterator each(run.out.begin(), run.out.end(), growth); each != std::sregex_iterator();
       ++each, ++sentences) {
    const std::smatch& said = *each;
    const double gain = said[5].matched ? value_of(said[5]) : value_of(said[4]) - value_of(said[3]);
    const double rate = said[1].matched ? value_of(said[1]) : value_of(said[2]) / 3600;
    // Each figure has three digits.
    EXPECT_NEAR(rate * value_of(said[6]), gain, 0.05 * gain) << said.str();
  }
  for (const Json& finding : run.cells().at(0).at("findings")) {
    if (!(finding["growth_bytes_per_hour"] > 0)) continue;
    const std::string message = finding["message"];
    std::smatch said;
    if (!std::regex_search(message, said, growth)) ADD_FAILURE() << message;
    const double hourly = finding["growth_bytes_per_hour"];
    EXPECT_NEAR(said.empty() ? 0 : value_of(said[2]), hourly, 0.01 * hourly) << message;
  }
  return sentences;
}

std::size_t words_beside_stacks(const std::string& text) {
  static const std::regex of_a_stack(R"( +(\d\. grew by |in   |from |and \d+ more caller).*)");
  std::size_t words = 0;
  for (const std::string& line : split(text, '\n')) {
    std::istringstream stream(std::regex_match(line, of_a_stack) ? "" : line);
    for (std::string word; stream >> word;) ++words;
  }
  return words;
}

void expect_to_be_wrapped(const std::string& text) {
  for (const std::string& line : split(text, '\n')) {
    const std::string_view content = trim(line);
    const bool is_whole =
        content.starts_with("heapsoak ") || content.starts_with("in   ") || content.starts_with("from ");
    EXPECT_TRUE(is_whole || line.size() <= 100) << line;
  }
}

TEST(Wording, OfTheCorpusIsShortAndAddsUp) {
  const Sandbox folder;
  ASSERT_EQ(run_program(
                {"tar", "--extract", "--no-same-owner", "--file", source_dir() / "tests/corpus/runs.tar.xz"},
                folder.path())
                .status,
            0);
  int sentences = 0;
  int single_leaks = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.path())) {
    if (!fs::exists(entry.path() / "run.db")) continue;
    const std::string name = entry.path().filename();
    const Outcome printed = run_program(heapsoak_command({"report", name, "--out", "out"}), folder.path());
    const SoakOutcome run = with_report(printed, folder);
    SCOPED_TRACE(name + "\n" + printed.out);
    const Json& cell = run.cells().at(0);
    expect_to_be_wrapped(printed.out);
    sentences += expect_growth_to_add_up(run);
    if (kinds(cell) == Words{"leak"} && cell["verdict"] == "fail") {
      ++single_leaks;
      EXPECT_LE(words_beside_stacks(run.out), 150);
    }
    if (cell["calls"].is_null()) {
      EXPECT_THAT(run.out + folder.read("out/report.md"),
                  Not(testing::ContainsRegex("twin|harness|include the counting")));
    }
  }
  EXPECT_GE(sentences, 40);
  EXPECT_GE(single_leaks, 15);
}

SoakOutcome soak_module(const Sandbox& folder, const std::string& call) {
  folder.write("m.c", "#include <stdlib.h>\n#include <sys/mman.h>\nint heapsoak_call(void) {\n" + call +
                          "\nreturn 0; }");
  compile_library(folder, {"-g", "m.c", "-o", "m.so"});
  return soak_in(folder, "workloads: [{name: m, module: m.so}]", "--allocators glibc --calls 20000");
}

TEST(Wording, OfASampledSiteHasItsErrorAndNeverExceedsTheHeap) {
  const Sandbox folder;
  const SoakOutcome run = soak_module(folder, "malloc(104);");
  const Json site = run.cell("m")["findings"].at(0)["sites"].at(0);
  ASSERT_GT(site["error_bytes"], 0) << run.out;
  EXPECT_LT(site["error_bytes"], site["bytes"].get<double>() / 4);
  // The stretch is 0.3 to 0.6 of the life.
  EXPECT_NEAR(site["bytes"].get<double>(), 0.45 * 20000 * 104,
              0.15 * 20000 * 104 + site["error_bytes"].get<double>());
  EXPECT_THAT(run.out, HasSubstr("(±" + format_bytes(site["error_bytes"]) + ")"));

  sql(folder,
      "UPDATE processes SET state = json_replace(state, '$.sites[0].growth_bytes', 9000000, '$.sites[0].live_bytes', 9000000)");
  const Json cell = heapsoak_in(folder, "report out").cell("m");
  const Json& inflated = cell["findings"][0]["sites"][0];
  EXPECT_EQ(inflated["live_bytes"], cell["live_bytes"]);
  EXPECT_LE(inflated["bytes"], 0.6 * 20000 * 104);
}

TEST(Wording, NamesTheLineOfAModuleThatLeaksMappings) {
  const SoakOutcome run =
      soak_module(Sandbox(), "*(char*)mmap(0, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;");
  EXPECT_THAT(run.out, HasSubstr("in   heapsoak_call (m.c:4)"));
}

TEST(Wording, NamesAPathThatIsOpenedAgainAndAgain) {
  const Sandbox folder;
  folder.write(
      "p.c",
      "#include <fcntl.h>\n#include <unistd.h>\nint main(void) { for (;; usleep(10000)) open(\"/etc/passwd\", O_RDONLY); }");
  ASSERT_EQ(run_program({"cc", "p.c", "-o", "p"}, folder.path()).status, 0);
  const SoakOutcome run = exec_in(folder, "--allocators glibc --duration 5s", {"./p"});
  EXPECT_THAT(run.out, HasSubstr("What piles up is descriptors of /etc/passwd."));
}

TEST(Wording, OfAJobHasItsWholeTimeWhichIsStoredWithItsKind) {
  const Sandbox folder;
  const SoakOutcome run = rerun_in(folder, "explain", "--duration 4s", {test_program("pins"), "between"});
  EXPECT_EQ(sql(folder, "SELECT job FROM starts"), "explain\n");
  EXPECT_GT(run.report["job_seconds"], run.report["elapsed_seconds"].get<double>() + 0.5);
  const std::string time = "(in " + format_seconds(run.report["job_seconds"]) + ")";
  EXPECT_THAT(run.out, HasSubstr(time));
  EXPECT_THAT(heapsoak_in(folder, "report out").out, HasSubstr(time));
}

TEST(Wording, OfHelpLeavesOutFlagsThatDoNothing) {
  for (const auto& [command, flag] : std::map<std::string, std::string>{{"tune", "--checks"},
                                                                        {"explain", "--listen"},
                                                                        {"compare", "--listen"},
                                                                        {"watch", "--memory-limit"}}) {
    const Outcome help = run_program(heapsoak_command({command, flag, "off", "--help"}));
    EXPECT_EQ(help.status, 0) << help.err;
    EXPECT_THAT(help.out, Not(HasSubstr(flag)));
  }
}

}  // namespace
}  // namespace heapsoak::test
