// A real server of each language runtime, healthy and with 10 KB a second planted in it. All six run at once.
// Usage: bench_runtimes healthy|planted|explained|cost [ROUNDS [AN_EARLIER_HEAPSOAK]]
// With KEEP_RUNS_IN set to a folder, each run is copied there. With ONLY_SERVER set to a name, the others are
// left out.
#include <fmt/core.h>

#include <future>
#include <regex>

#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

struct Server {
  std::string name;
  Words command;
  std::string load;
  std::string culprit;  // a pattern for the planted line or its holder
};

void must_run(const Words& command, const Sandbox& folder) {
  const Outcome outcome = run_program(command, folder.path());
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
}

std::vector<Server> servers_in(const Sandbox& folder, const std::string& rate) {
  const fs::path sources = source_dir() / "tests/bench/servers/frameworks";
  const std::string load = fmt::format("python3 {}/load.py ", sources.parent_path().string());
  std::string jars = folder.path();
  for (const char* jar : {"jetty9-server", "jetty9-http", "jetty9-io", "jetty9-util", "servlet-api"})
    jars += fmt::format(":/usr/share/java/{}.jar", jar);
  must_run({"javac", "-d", ".", "-cp", jars, sources / "JettyService.java"}, folder);
  must_run({"npm", "install", "--prefix", ".", "--ignore-scripts", "express@4.21.2"}, folder);
  const std::string kept = "KEPT_BYTES=" + rate;
  const std::string web = load + "http {port}";
  return {{"Pushgateway",
           {"prometheus-pushgateway", "--web.listen-address=127.0.0.1:{port}", "--persistence.file="},
           load + "push {port} " + rate,
           "expfmt|storage|handler"},
          {"Express",
           {"env", "NODE_PATH=" + (folder / "node_modules").string(), "node", sources / "express.cjs", rate,
            "{port}"},
           web,
           "remember|`audit`"},
          {"Gunicorn",
           {"env", kept, "PYTHONDONTWRITEBYTECODE=1", "/usr/bin/gunicorn", "--chdir", sources, "--threads=2",
            "-b", "127.0.0.1:{port}", "flask_service:app"},
           web,
           "remember|flask_service.audit"},
          {"Jetty",
           {"java", "-Xmx256m", "-cp", jars, "JettyService", rate, "{port}"},
           web,
           "remember|JettyService.audit"},
          {"Puma",
           {"env", kept, "puma", "-q", "-e", "production", "-b", "tcp://127.0.0.1:{port}",
            sources / "sinatra.ru"},
           web,
           "sinatra.ru:13|Service::AUDIT"},
          {"php-fpm",
           {"env", kept, "sh", sources / "php-fpm.sh", "{port}"},
           load + "fastcgi {port} " + (sources / "index.php").string(),
           "index.php:13"}};
}

SoakOutcome run_job(const std::string& verb, const Server& server, double seconds,
                    const fs::path& program = heapsoak_command({}).front()) {
  const Sandbox folder;
  Words words{program,  verb,       "--allocators", "glibc",
              "--out",  "out",      "--duration",   fmt::format("{:.0f}s", seconds),
              "--load", server.load};
  if (verb == "exec") words.insert(words.end(), {"--listen", "off"});
  words.emplace_back("--");
  words.insert(words.end(), server.command.begin(), server.command.end());
  SoakOutcome run = with_report(run_program(words, folder.path()), folder);
  if (run.report.is_null()) throw std::runtime_error(run.err);
  if (const char* kept = std::getenv("KEEP_RUNS_IN"))
    fs::copy(folder / "out", fs::path(kept) / (server.name + folder.path().filename().string()),
             fs::copy_options::recursive);
  return run;
}

// The most that any of its doubts asks for.
double seconds_asked_for(const Json& cell) {
  double most = 0;
  for (const std::string doubt : cell["inconclusive_because"]) {
    std::smatch found;
    if (std::regex_search(doubt, found, std::regex(R"(about ([\d.]+) (s|min) more)")))
      most = std::max(most, std::stod(found[1]) * (found[2] == "min" ? 60 : 1));
  }
  return most;
}

std::string outcome_of(const std::string& part, const Server& server) {
  const SoakOutcome run =
      run_job(part == "explained" ? "explain" : "exec", server, part == "explained" ? 180 : 120);
  if (part == "explained") {
    const Json& leaks = run.report["explanations"][0]["leaks"];
    const bool is_first =
        !leaks.empty() &&
        std::regex_search(Json{leaks[0]["frames"], leaks[0]["held_by"]}.dump(), std::regex(server.culprit));
    return is_first ? "named first" : "not named first";
  }
  const Json& cell = run.cells()[0];
  if (part == "healthy" || cell["verdict"] != "inconclusive") return cell["verdict"];
  return "inconclusive, then " +
         run_job("exec", server, 120 + seconds_asked_for(cell)).cells()[0]["verdict"].get<std::string>();
}

bool count_outcomes(const std::string& part, const std::vector<Server>& servers, int rounds) {
  std::map<std::string, std::map<std::string, int>> tallies;
  for (int round = 0; round < rounds; ++round) {
    std::map<std::string, std::future<std::string>> running;
    for (const Server& each : servers)
      running[each.name] = std::async(std::launch::async, outcome_of, part, each);
    for (auto& [name, outcome] : running) ++tallies[name][outcome.get()];
  }
  bool is_met = true;
  for (auto& [name, tally] : tallies) {
    fmt::print("{:14}{}\n", name, Json(tally).dump());
    is_met = is_met && (part == "planted"
                            ? tally["fail"] + tally["inconclusive, then fail"] == rounds
                            : tally["fail"] == 0 && 5 * (tally["pass"] + tally["named first"]) >= 4 * rounds);
  }
  return is_met;
}

// Of heapsoak, the server and the load together, in soaks that run side by side.
bool compare_cost(const std::vector<Server>& servers, int rounds, const fs::path& earlier) {
  const auto cpu_of = [](const Server& server, const fs::path& program) {
    return run_job("exec", server, 120, program).cpu_seconds;
  };
  std::map<std::string, std::array<double, 2>> sums;
  for (int round = 0; round < rounds; ++round) {
    std::map<std::string, std::array<std::future<double>, 2>> running;
    for (const Server& each : servers)
      running[each.name] = {std::async(std::launch::async, cpu_of, each, earlier),
                            std::async(std::launch::async, cpu_of, each, heapsoak_command({}).front())};
    for (auto& [name, pair] : running)
      sums[name] = {sums[name][0] + pair[0].get(), sums[name][1] + pair[1].get()};
  }
  for (const auto& [name, sum] : sums)
    fmt::print("{:14}{:.3f} times {:.1f} s (limit 1.05)\n", name, sum[1] / sum[0], sum[0] / rounds);
  return std::ranges::all_of(sums, [](const auto& each) { return each.second[1] <= 1.05 * each.second[0]; });
}

}  // namespace
}  // namespace heapsoak::test

int main(int count, char** arguments) try {
  using namespace heapsoak::test;
  const std::string part = count > 1 ? arguments[1] : "healthy";
  const int rounds = count > 2 ? std::stoi(arguments[2]) : 5;
  if (part == "cost" && count < 4)
    throw std::runtime_error("`cost` needs an earlier heapsoak to compare with");
  const Sandbox folder;
  std::vector<Server> servers = servers_in(folder, part == "healthy" || part == "cost" ? "0" : "10000");
  if (const char* only = std::getenv("ONLY_SERVER"))
    std::erase_if(servers, [&](const Server& each) { return each.name != only; });
  if (servers.empty()) throw std::runtime_error("ONLY_SERVER names none of the servers");
  return (part == "cost" ? compare_cost(servers, rounds, arguments[3])
                         : count_outcomes(part, servers, rounds))
             ? 0
             : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
