// The four services of examples/services: unchanged nights against one history, and then a leak in each.
// Usage: bench_services unchanged|planted [NIGHTS [DURATION]]
#include <fmt/core.h>

#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

// Each keeps about 300 bytes of a request.
struct Plant {
  std::string workload;
  std::string file;
  std::string before;
  std::string line;
};

const std::vector<Plant> plants{
    {"prices", "prices/main.go", "\tcents :=", "\tkept = append(kept, make([]byte, 300))\n"},
    {"orders", "orders/config.ru", "    JSON.generate(LAST.fetch", "    ($kept ||= []) << ('x' * 300)\n"},
    {"pages", "pages/index.php", "echo ",
     "$visits->exec('INSERT INTO visits VALUES (randomblob(150), 0)');\n"},
    {"carts", "carts/app.py", "    return {",
     "    app.config.setdefault('KEPT', []).append(os.urandom(300))\n"}};

void copy_example(const Sandbox& folder) {
  fs::copy(source_dir() / "examples/services", folder.path(), fs::copy_options::recursive);
}

// The workloads that have not passed, each with its verdict.
Words exceptions_in(const Sandbox& folder, const std::string& flags) {
  const SoakOutcome run = heapsoak_in(folder, "run heapsoak.yaml --listen off " + flags);
  if (run.report.is_null()) throw std::runtime_error(run.err);
  Words exceptions;
  for (const Json& cell : run.cells()) {
    if (cell["verdict"] == "pass") continue;
    exceptions.push_back(
        fmt::format("{} {}", cell["workload"].get<std::string>(), cell["verdict"].get<std::string>()));
    fmt::print("  {}: {} {}\n", exceptions.back(), Json(kinds(cell)).dump(),
               cell["inconclusive_because"].dump());
  }
  return exceptions;
}

bool unchanged_nights_pass(int nights, const std::string& length) {
  const Sandbox folder;
  copy_example(folder);
  int passed = 0;
  for (int night = 0; night < nights; ++night)
    passed += exceptions_in(folder, "--history nights" + length).empty() ? 1 : 0;
  fmt::print("{} of {} unchanged nights passed.\n", passed, nights);
  return passed == nights;
}

bool each_leak_fails_alone(const std::string& length) {
  std::size_t right = 0;
  for (const Plant& plant : plants) {
    const Sandbox folder;
    copy_example(folder);
    std::string text = folder.read(plant.file);
    text.insert(text.find(plant.before), plant.line);
    folder.write(plant.file, text + (plant.file.ends_with(".go") ? "var kept [][]byte\n" : ""));
    fmt::print("A leak in {}:\n", plant.workload);
    right += exceptions_in(folder, "--out out" + length) == Words{plant.workload + " fail"} ? 1 : 0;
  }
  fmt::print("{} of {} leaks failed their own service, while the others passed.\n", right, plants.size());
  return right == plants.size();
}

}  // namespace
}  // namespace heapsoak::test

int main(int count, char** words) try {
  using namespace heapsoak::test;
  const std::string length = count > 3 ? std::string(" --duration ") + words[3] : "";
  const bool is_planted = count > 1 && words[1] == std::string_view("planted");
  return (is_planted ? each_leak_fails_alone(length)
                     : unchanged_nights_pass(count > 2 ? std::stoi(words[2]) : 5, length))
             ? 0
             : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
