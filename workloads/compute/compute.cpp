// Models work that never touches the heap: a control, whose figures no allocator should change.
#include <array>
#include <numeric>

#include "common/params.hpp"
#include "common/random.hpp"

namespace {

struct Compute {
  workloads::Random random;
  std::uint32_t rounds;
  std::uint64_t digest = 0;
};

using Numbers = std::array<std::uint32_t, 256>;

// Standard libraries sort in different ways, and a control must do the same work natively and in WebAssembly.
void shell_sort(Numbers& numbers) {
  for (const std::size_t gap : {57, 23, 10, 4, 1}) {
    for (std::size_t next = gap; next < numbers.size(); ++next) {
      const std::uint32_t number = numbers[next];
      std::size_t place = next;
      for (; place >= gap && numbers[place - gap] > number; place -= gap)
        numbers[place] = numbers[place - gap];
      numbers[place] = number;
    }
  }
}

// True if sorting kept every number.
bool sort_and_hash(Compute& compute) {
  Numbers numbers;
  for (std::uint32_t& number : numbers) number = compute.random.next();
  const std::uint32_t sum = std::accumulate(numbers.begin(), numbers.end(), 0U);
  shell_sort(numbers);
  for (const std::uint32_t number : numbers) compute.digest = (compute.digest ^ number) * 0x100000001B3;
  return sum == std::accumulate(numbers.begin(), numbers.end(), 0U);
}

}  // namespace

int heapsoak_init(const heapsoak_host* host, void** state) {
  workloads::Params params(*host, {"rounds"});
  const std::uint32_t rounds = params.number("rounds", 1, 1'000'000, 1);
  if (!params.valid()) return 1;
  *state = new Compute{workloads::Random(*host), rounds};
  return 0;
}

int heapsoak_call(void* state, const uint8_t*, size_t) {
  auto& compute = *static_cast<Compute*>(state);
  for (std::uint32_t round = 0; round < compute.rounds; ++round) {
    if (!sort_and_hash(compute)) return 1;
  }
  return 0;
}

uint64_t heapsoak_checksum(void* state) { return static_cast<Compute*>(state)->digest; }

void heapsoak_fini(void* state) { delete static_cast<Compute*>(state); }
