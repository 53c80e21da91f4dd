// How often a short comparison is wrong. Usage: bench_differences copies|planted [FIRST_SEED [COUNT
// [WASM_FOLDER]]] It fails if two copies of one build are called different in over 5 of 100, or a tenth more
// work is found in under 18 of 20. With the folder of the Wasm examples, it compares those in place of native
// modules.
#include "base/error.hpp"
#include "support/comparison.hpp"

namespace heapsoak::test {
namespace {

std::string native_pair(bool planted) {
  if (planted) return variant("one", "churn", 2000) + variant("other", "churn", 2200, "variant_of: one");
  return "  - {name: one, builtin: parser, params: {size: medium}}\n"
         "  - {name: other, builtin: parser, params: {size: medium}, variant_of: one}\n";
}

// More rounds give another checksum, and so an error, but the times are compared all the same.
std::string wasm_pair(bool planted, const fs::path& folder) {
  return fmt::format(
      "  - {{name: one, wasm: {{builds: {{dlmalloc: '{0}'}}}}, params: {{{1}}}}}\n"
      "  - {{name: other, wasm: {{builds: {{dlmalloc: '{0}'}}}}, params: {{{2}}}, variant_of: one}}\n",
      fs::absolute(folder / (planted ? "compute-dlmalloc.wasm" : "parser-dlmalloc.wasm")).string(),
      planted ? "rounds: 10" : "size: medium", planted ? "rounds: 11" : "size: medium");
}

bool measure(bool planted, int first_seed, int count, const std::optional<fs::path>& wasm) {
  int called = 0;
  int covered = 0;
  for (int seed = first_seed; seed < first_seed + count; ++seed) {
    const SoakOutcome outcome = compare(fmt::format("seed: {}\nallocators: [glibc]\nworkloads:\n{}", seed,
                                                    wasm ? wasm_pair(planted, *wasm) : native_pair(planted)),
                                        wasm ? "--duration 5s" : "--duration 3s");
    const Json& row = row_of(outcome, "other", wasm ? "dlmalloc" : "glibc");
    const Json& ratio = row.at("against_baseline");
    const std::string difference = ratio.at("difference");
    called += (planted ? difference == "slower" : difference != "none") ? 1 : 0;
    const double truth = planted ? 1.1 : 1;
    covered += ratio["low"] <= truth && truth <= ratio["high"] ? 1 : 0;
    fmt::print("seed {:<4} {:>2} processes  {:.3f} ({:.3f} to {:.3f})  {}\n", seed,
               row["processes"].get<int>(), ratio["value"].get<double>(), ratio["low"].get<double>(),
               ratio["high"].get<double>(), difference);
    std::fflush(stdout);
  }
  fmt::print("{} in {} of {}; the 95% interval held {} in {}\n", planted ? "Found" : "Called different",
             called, count, planted ? "1.1" : "1", covered);
  return planted ? called * 20 >= count * 18 : called * 100 <= count * 5;
}

}  // namespace
}  // namespace heapsoak::test

int main(int argc, char** argv) try {
  const heapsoak::test::Words words(argv + 1, argv + argc);
  if (words.empty() || (words[0] != "copies" && words[0] != "planted"))
    heapsoak::fail("say copies or planted");
  const bool planted = words[0] == "planted";
  const int usual_count = planted ? 20 : 100;
  const bool met = heapsoak::test::measure(
      planted, words.size() > 1 ? std::stoi(words[1]) : 1,
      words.size() > 2 ? std::stoi(words[2]) : usual_count,
      words.size() > 3 ? std::optional<std::filesystem::path>(words[3]) : std::nullopt);
  return met ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
