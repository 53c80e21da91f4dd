// Measures `isolate` on servers with planted leaks, and on healthy ones.
// Usage: bench_isolating planted|healthy [AT_ONCE [CASE...]]
#include <fmt/format.h>

#include <atomic>
#include <thread>

#include "base/text.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

const Words languages{"c", "python", "node", "go"};

struct ServerCase {
  std::string language;
  int routes = 0;
  std::string how;  // empty for a healthy one
  int route = 0;
  int bytes = 0;

  // The steps that must be named.
  Words answer() const {
    const std::string step = fmt::format("GET /api/r{}/{{id}}", route);
    if (how == "session") return {"POST /login", step + " with Cookie"};
    return {step + (how == "header" ? " with X-Debug" : how == "query" ? "?trace" : "")};
  }
};

std::vector<ServerCase> server_cases(bool are_planted) {
  const Words ways{"always", "session", "new", "header", "query"};
  std::vector<ServerCase> all;
  for (int number = 0; number < (are_planted ? 20 : 10); ++number) {
    const int routes = std::array{30, 200, 60, 100, 45, 150, 80}.at(number % 7);
    // Each language has each way, and a fifth sequence and a fifth with new values take the place of two.
    const std::string how = number == 18 ? "session" : number == 19 ? "new" : ways.at(number % 5);
    // About 10 to 30 KB a second.
    all.push_back({languages.at(number % 4), routes, are_planted ? how : "", (number * 37 + 11) % routes,
                   routes * (how == "header" || how == "query" ? 200 : 50 * (1 + number % 3))});
  }
  return all;
}

fs::path routes_file(const std::string& name) { return source_dir() / "tests/programs/routes" / name; }

SoakOutcome isolated(const ServerCase& each, const Sandbox& built) {
  const std::map<std::string, Words> starts{{"c", {test_program("routes")}},
                                            {"python", {"/usr/bin/python3", routes_file("server.py")}},
                                            {"node", {"node", routes_file("server.cjs")}},
                                            {"go", {built / "server"}}};
  Words words{"isolate",
              "--out",
              "out",
              "--load",
              fmt::format("/usr/bin/python3 {} {{port}} {}", routes_file("load.py").string(), each.routes),
              "--"};
  std::ranges::copy(starts.at(each.language), std::back_inserter(words));
  words.insert(words.end(), {"{port}", std::to_string(each.bytes)});
  if (!each.how.empty()) words.push_back(fmt::format("{}:{}", each.how, each.route));
  const Sandbox folder;
  return with_report(run_program(heapsoak_command(words), folder.path()), folder);
}

struct Score {
  std::atomic<int> run{0};
  std::atomic<int> named{0};
  std::atomic<int> with_site{0};
  std::atomic<int> wrong{0};
};

void score_case(std::size_t number, const ServerCase& each, const Sandbox& built, Score& score) {
  const SoakOutcome outcome = isolated(each, built);
  ++score.run;
  if (outcome.report.is_null()) return fmt::print("{}: {}\n", number, outcome.err);
  const Json& isolation = outcome.report.at("isolations").at(0);
  bool is_named = false;
  for (const Json& cause : isolation["causes"]) {
    if (cause["confirmed"] != true) continue;
    const bool is_right = !each.how.empty() && cause["steps"] == each.answer() &&
                          cause["needs_new_values"] == (each.how == "new");
    is_named = is_named || is_right;
    score.wrong += is_right ? 0 : 1;
    const std::string frames = lowercase(cause["frames"].dump());
    score.with_site += is_right && (frames.find("serve_route") != std::string::npos ||
                                    frames.find("serveroute") != std::string::npos);
  }
  score.named += is_named ? 1 : 0;
  fmt::print("{}: {}, {} routes, {}: exit {} after {:.0f} s and {} experiments. {}\n", number, each.language,
             each.routes,
             each.how.empty() ? "healthy" : fmt::format("{}:{} of {} B", each.how, each.route, each.bytes),
             outcome.status, outcome.report["job_seconds"].get<double>(), isolation["experiments"].get<int>(),
             isolation["message"].get<std::string>());
  if (!each.how.empty() && !is_named) fmt::print("{}\n", outcome.out);
}

}  // namespace
}  // namespace heapsoak::test

int main(int count, char** arguments) try {
  using namespace heapsoak::test;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const Words asked(arguments + 1, arguments + count);
  if (asked.empty() || (asked[0] != "planted" && asked[0] != "healthy"))
    throw std::runtime_error("give planted or healthy");
  const bool are_planted = asked[0] == "planted";
  const std::vector<ServerCase> cases = server_cases(are_planted);
  const Sandbox built;
  if (const Outcome go = run_program({"go", "build", "-o", "server", routes_file("server.go")}, built.path());
      go.status != 0)
    throw std::runtime_error(go.err);
  Score score;
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    for (std::size_t number = 0; (number = next++) < cases.size();) {
      if (asked.size() <= 2 ||
          std::find(asked.begin() + 2, asked.end(), std::to_string(number)) != asked.end())
        score_case(number, cases[number], built, score);
    }
  };
  {
    std::vector<std::jthread> workers(asked.size() > 1 ? std::stoul(asked[1]) : 1);
    for (std::jthread& each : workers) each = std::jthread(work);
  }
  if (are_planted)
    fmt::print("{} of {} are named (target 18 of 20), {} with their site.\n", score.named.load(),
               score.run.load(), score.with_site.load());
  fmt::print("{} wrong causes are confirmed in {} runs (target 0).\n", score.wrong.load(), score.run.load());
  return score.wrong == 0 && (!are_planted || 10 * score.named >= 9 * score.run) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
