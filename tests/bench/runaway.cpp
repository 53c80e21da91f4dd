// How far past its memory limit a runaway module gets, on ordinary and on huge pages, and while the daemon is
// kept busy with pages for a reader. It fails if ordinary pages ever overshoot by more than 256 MiB.
#include <csignal>

#include "base/error.hpp"
#include "support/http.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

constexpr double limit = 512 * mib;
constexpr int tries = 15;

double overshoot_of(const Json& cell) {
  if (kinds(cell).at(0) != "memory_limit") fail("the runaway was not stopped at its limit: {}", cell.dump());
  return cell.at("peak_resident_bytes").get<double>() - limit;
}

double in_a_run(const std::string& name) {
  return overshoot_of(
      soak(calls_config(name, 10), "--calls 20 --allocators glibc --memory-limit 512MiB").cell(name));
}

double beside_a_reader() {
  std::string config = calls_config("run-away", 300, "rate: 100");
  for (int index = 0; index < 100; ++index)
    config += fmt::format("  - {{name: w{}, builtin: compute, rate: 1}}\n", index);
  LiveSoak live("run", config, "--duration 1h --allocators glibc --memory-limit 512MiB");
  while (live.value("cell_up", "run-away") == 1) http_request(live.url("/"));
  return overshoot_of(live.stop(SIGTERM).cell("run-away"));
}

double worst_of(const char* name, const std::function<double()>& overshoot) {
  std::vector<double> bytes(tries);
  std::ranges::generate(bytes, overshoot);
  std::ranges::sort(bytes);
  fmt::print("{:<32} median {:>9}, at worst {:>9}\n", name, format_bytes(bytes[tries / 2]),
             format_bytes(bytes.back()));
  return bytes.back();
}

}  // namespace
}  // namespace heapsoak::test

int main() try {
  using namespace heapsoak::test;
  const double alone = worst_of("ordinary pages", [] { return in_a_run("run-away"); });
  const double busy = worst_of("beside a reader of 101 cells", beside_a_reader);
  worst_of("huge pages, if the kernel allows", [] { return in_a_run("run-away-huge"); });
  return std::max(alone, busy) <= 256 * heapsoak::mib ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
