// What watching a program costs, with stacks on, when it does nothing but free and malloc. The CPU time is
// that of the program and all of heapsoak, from its start to its reports. Usage: bench_probe [ALLOCATOR...]
#include "config/files/find_allocator.hpp"
#include "support/ratio.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

constexpr long pairs = 100'000'000;

Words loop(int threads, long pairs_in_all) {
  return {test_program("replace_blocks"), std::to_string(threads), std::to_string(pairs_in_all / threads)};
}

double cpu_of(Words before, const Words& command) {
  before.insert(before.end(), command.begin(), command.end());
  const Sandbox folder;
  const Outcome outcome = run_program(before, folder.path());
  if (outcome.status != 0) fail("{} failed: {}", before.front(), outcome.err);
  return outcome.cpu_seconds;
}

bool watching_is_cheap(const std::string& allocator, int threads) {
  const KnownAllocator* known = find_known_allocator(allocator);
  if (known == nullptr || !locate(*known)) fail("there is no allocator '{}'", allocator);
  const auto watched = [&] {
    const SoakOutcome run = exec("--allocators " + allocator, loop(threads, pairs));
    if (run.cell("replace_blocks", allocator).at("allocations") < pairs)
      fail("not all was counted: {}", run.out);
    return run.cpu_seconds;
  };
  const auto bare = [&] {
    return cpu_of({"env", "LD_PRELOAD=" + locate(*known)->string()}, loop(threads, pairs));
  };
  return compare(fmt::format("watched over bare, {}, {}", allocator, format_count(threads, "thread")), 1.5,
                 watched, bare);
}

// A tenth of the work, and the least of three runs, since it is so much slower.
void show_heaptrack(int threads) {
  double traced = HUGE_VAL;
  double bare = HUGE_VAL;
  for (int run = 0; run < 3; ++run) {
    traced = std::min(traced, cpu_of({"heaptrack"}, loop(threads, pairs / 10)));
    bare = std::min(bare, cpu_of({}, loop(threads, pairs / 10)));
  }
  fmt::print("{:<44} {:>8} / {:>8} = {:5.1f}\n",
             "heaptrack over bare, glibc, " + format_count(threads, "thread"), format_seconds(traced),
             format_seconds(bare), traced / bare);
}

}  // namespace
}  // namespace heapsoak::test

int main(int argc, char** argv) try {
  using namespace heapsoak::test;
  bool met = true;
  for (const std::string& allocator : argc > 1 ? Words(argv + 1, argv + argc) : Words{"glibc"}) {
    for (const int threads : {1, 2}) {
      met = watching_is_cheap(allocator, threads) && met;
      if (allocator == "glibc") show_heaptrack(threads);
    }
  }
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
