// Measures `explain` on planted programs. Usage: bench_explaining [pins|decoys|losses|scripts|cost|python]...
#include <regex>

#include <fmt/format.h>
#include "base/text.hpp"
#include "probe/census_layout.hpp"
#include "support/http.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

const Words pin_kinds{"between", "among", "above", "arenas"};

Json explained(const std::string& flags, const Words& command) {
  return rerun_in(Sandbox(), "explain", flags, command).report.at("explanations").at(0);
}

bool names(const Json& site, const std::string& function) {
  return site["frames"].dump().find(function) != std::string::npos;
}

bool has_confirmed_decoy(const Json& explanation) {
  return std::ranges::any_of(explanation["pins"], [](const Json& pin) {
    return pin["confirmed"] == true && !names(pin, "planted");
  });
}

bool finds_pins() {
  int found = 0;
  bool any_decoy = false;
  for (const std::string& kind : pin_kinds) {
    for (const char* scale : {"1", "2", "3"}) {
      const Json explanation = explained("--duration 10s", {test_program("pins"), kind, scale});
      const Json& pins = explanation["pins"];
      found += !pins.empty() && pins[0]["confirmed"] == true && names(pins[0], "planted") ? 1 : 0;
      any_decoy = any_decoy || has_confirmed_decoy(explanation);
      fmt::print("{} {}: {}\n", kind, scale, explanation["message"].get<std::string>());
    }
  }
  fmt::print("The planted site is first and confirmed in {} of 12 (target 11).\n", found);
  return found >= 11 && !any_decoy;
}

bool confirms_no_decoy() {
  int decoys = 0;
  for (const std::string& allocator : std::span(every_allocator).subspan(1)) {
    for (const std::string& kind : pin_kinds) {
      const Json explanation =
          explained("--duration 8s --allocators " + allocator, {test_program("pins"), kind, "2"});
      decoys += has_confirmed_decoy(explanation) ? 1 : 0;
      fmt::print("{} on {}: {}\n", kind, allocator, explanation["message"].get<std::string>());
    }
  }
  fmt::print("{} decoys are confirmed under the other allocators (target 0).\n", decoys);
  return decoys == 0;
}

double bytes_in(const std::string& summary, const std::string& label) {
  std::smatch found;
  std::string digits =
      std::regex_search(summary, found, std::regex(label + ": ([0-9,]+) bytes")) ? found.str(1) : "0";
  std::erase(digits, ',');
  return std::stod(digits);
}

bool agrees_with_valgrind() {
  std::vector<Words> programs;
  for (const char* way : {"forgotten", "list", "tree", "cycle", "global"})
    programs.push_back({test_program("losses"), way, "5000"});
  programs.push_back({"perl", "-e", "my %h = map { $_ => [1 .. 9] } 1 .. 20000; our @kept = values %h"});
  programs.push_back({"awk", "BEGIN { for (i = 0; i < 20000; ++i) kept[i] = i \"x\" }"});
  bool agrees = true;
  for (const Words& program : programs) {
    Words checked{"valgrind", "--run-libc-freeres=no", "--run-cxx-freeres=no"};
    checked.insert(checked.end(), program.begin(), program.end());
    const std::string summary = run_program(checked).err;
    const double lost = bytes_in(summary, "definitely lost") + bytes_in(summary, "indirectly lost");
    const double held = bytes_in(summary, "possibly lost") + bytes_in(summary, "still reachable");
    const Json explanation = explained("--duration 2m", program);
    const double own_lost = explanation["lost_bytes"];
    const double own_held = explanation["live_bytes"].get<double>() - own_lost;
    fmt::print("{} {:.10}: lost {:.0f} against {:.0f}, held {:.0f} against {:.0f}\n",
               fs::path(program[0]).filename().string(), program[1], own_lost, lost, own_held, held);
    agrees = agrees && std::abs(own_lost - lost) <= 0.05 * lost && std::abs(own_held - held) <= 0.05 * held;
  }
  return agrees;
}

bool finds_lines_of_script() {
  const Sandbox classes;
  run_program({"javac", "-d", ".", test_program("Planted.java")}, classes.path());
  std::vector<std::pair<Words, std::string>> planted;
  for (const auto& [way, frame] : {std::pair("entries", "leak_entries (planted.py:20)"),
                                   {"handlers", "leak_handlers (planted.py:24)"},
                                   {"closures", "leak_closures (planted.py:28)"},
                                   {"forked", "leak_entries (planted.py:20)"}})
    planted.push_back({{"python3", "-B", test_program("planted.py"), way}, frame});
  for (const auto& [way, function] :
       {std::pair("entries", "leakEntries"), {"listeners", "leakListeners"}, {"strings", "leakStrings"}}) {
    planted.push_back({{"node", test_program("planted.cjs"), way}, function});
    planted.push_back(
        {{"java", "-Xmx256m", "-cp", classes.path(), "Planted", way}, fmt::format("Planted.{}", function)});
  }
  int found = 0;
  for (const auto& [command, start] : planted) {
    const Json leaks = explained("--duration 25s", command)["leaks"];
    const std::string first = leaks.empty() ? "nothing" : leaks[0]["frames"][0];
    found += first.starts_with(start) ? 1 : 0;
    fmt::print("{} {}: {}\n", command.front(), command.back(), first);
  }
  fmt::print("The first site is right in {} of {} (target 9).\n", found, planted.size());
  return found >= 9;
}

// Without the variable that asks for a census, the library keeps one all the same, and does not wait at the
// exit.
bool costs_little() {
  constexpr double pairs = 5e6;
  const Sandbox folder;
  const Words loop{test_program("replace_blocks"), "1", fmt::format("{:.0f}", pairs)};
  const std::array<Words, 3> prefixes{
      Words{},
      {"env", "LD_PRELOAD=" + (build_dir() / "lib/heapsoak" / census::library_name).string()},
      {"heaptrack", "--raw", "-o", "recorded"}};
  std::array<double, 3> least{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  for (int round = 0; round < 5; ++round) {
    for (std::size_t way = 0; way < prefixes.size(); ++way) {
      Words command = prefixes[way];
      command.insert(command.end(), loop.begin(), loop.end());
      least[way] = std::min(least[way], run_program(command, folder.path()).cpu_seconds);
    }
  }
  const double share = (least[1] - least[0]) / (least[2] - least[0]);
  fmt::print(
      "A pair takes {:.0f} ns bare, {:.0f} with the census and {:.0f} with heaptrack: {:.2f} of what that adds (target 0.25).\n",
      least[0] / pairs * 1e9, least[1] / pairs * 1e9, least[2] / pairs * 1e9, share);
  const Json many = explained("--duration 5m", {test_program("many_blocks"), "10000000"});
  const double bytes_a_block = many["census_bytes"].get<double>() / many["live_blocks"].get<double>();
  fmt::print("A census of {} took {}, at {:.1f} bytes a block (target 32).\n",
             format_count(many["live_blocks"].get<std::uint64_t>(), "block"), format_seconds(many["seconds"]),
             bytes_a_block);
  return share <= 0.25 && bytes_a_block <= 32;
}

bool profiles_python_cheaply() {
  const fs::path servers = source_dir() / "tests/bench/servers";
  const auto gunicorn = [&](const Sandbox& costs, const std::string& port) {
    return Words{"env",
                 "KEPT_BYTES=10000",
                 "PYTHONDONTWRITEBYTECODE=1",
                 "COSTS=" + costs.path().string(),
                 "/usr/bin/gunicorn",
                 "--chdir",
                 servers / "frameworks",
                 "--threads=2",
                 "-b",
                 "127.0.0.1:" + port,
                 "flask_cost:app"};
  };
  const std::string load = fmt::format("python3 {}/load.py http ", servers.string());
  const Sandbox bare;
  const std::string port = std::to_string(hold_port().number);
  const Program server(gunicorn(bare, port), bare.path());
  const Program client({"sh", "-c", "until " + load + port + "; do sleep 1; done"}, bare.path());
  const Sandbox profiled;
  Words words{"explain", "--duration", "2m", "--out", "out", "--load", load + "{port}", "--"};
  std::ranges::copy(gunicorn(profiled, "{port}"), std::back_inserter(words));
  const SoakOutcome run = with_report(run_program(heapsoak_command(words), profiled.path()), profiled);
  const Json& leaks = run.report.at("explanations").at(0).at("leaks");
  const std::string first = leaks.empty() ? "nothing" : leaks[0]["frames"][0];
  const double ratio = std::stod(profiled.read("traced")) / std::stod(bare.read("plain"));
  fmt::print("A request to Flask takes {:.2f} times its {} of CPU (limit 3.5). The first site is {}.\n",
             ratio, format_seconds(std::stod(bare.read("plain"))), first);
  return ratio <= 3.5 && first.starts_with("remember");
}

}  // namespace
}  // namespace heapsoak::test

int main(int count, char** arguments) try {
  using namespace heapsoak::test;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const Words asked(arguments + 1, arguments + count);
  bool met = true;
  for (const auto& [name, part] : {std::pair("pins", &finds_pins),
                                   {"decoys", confirms_no_decoy},
                                   {"losses", agrees_with_valgrind},
                                   {"scripts", finds_lines_of_script},
                                   {"cost", costs_little},
                                   {"python", profiles_python_cheaply}}) {
    if (asked.empty() || std::ranges::find(asked, name) != asked.end()) met = part() && met;
  }
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
