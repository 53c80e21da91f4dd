// Shows tracemalloc only a sample of a busy Python's blocks, each with the bytes that it stands for. One
// allocator above tracemalloc's chooses them, and one below hands tracemalloc a block that exists already.
// So only tracemalloc reads frames, which no public call does safely inside an allocator.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "base/clock.hpp"
#include "base/random.hpp"

namespace heapsoak::probe::python_sampling {
namespace {

using namespace std::chrono_literals;

// PyMemAllocatorEx.
struct Allocator {
  void* context;
  void* (*malloc)(void*, std::size_t);
  void* (*calloc)(void*, std::size_t, std::size_t);
  void* (*realloc)(void*, void*, std::size_t);
  void (*free)(void*, void*);
};

struct Domain {
  Allocator plain;
  Allocator traced;
};

// A program that allocates less often than this has every block traced.
constexpr Duration time_for_each_trace = 250us;
constexpr Duration window = 50ms;
// With more, chance could look like growth.
constexpr std::uint64_t greatest_interval = 4096;
constexpr std::uint32_t requests_between_clock_readings = 32;

constinit std::array<Domain, 3> domains{};  // raw, memory and objects
void (*get_allocator)(int domain, Allocator*);
void (*set_allocator)(int domain, const Allocator*);

// In bytes. A race between threads only makes it a little wrong, and a block's weight is right for any.
constinit std::atomic<std::uint64_t> interval{1};
constinit std::atomic<std::uint64_t> traces_in_window{0};
constinit std::atomic<Duration> window_start{};

// The traced blocks by address, folded, since asking tracemalloc about a block costs more than freeing it.
// A place that two have wanted at once stands for every block from then on.
constinit std::array<std::atomic<const void*>, 1 << 18> places{};
constexpr const void* any_block = &places;

constinit thread_local bool is_inside = false;  // the allocator of objects takes large ones from the raw one
constinit thread_local void* block_in_hand = nullptr;
constinit thread_local std::uint32_t requests = 0;
constinit thread_local std::uint64_t draws = 0;

std::atomic<const void*>& place_of(const void* block) {
  return places[(reinterpret_cast<std::uintptr_t>(block) >> 4) % places.size()];
}

void enter_as_traced(const void* block) {
  if (const void* none = nullptr; !place_of(block).compare_exchange_strong(none, block))
    place_of(block) = any_block;
}

// False if it surely was not traced.
bool take_out_of_traced(const void* block) {
  const void* there = place_of(block).load(std::memory_order_relaxed);
  if (block == nullptr || (there != block && there != any_block)) return false;
  if (there == block) place_of(block).compare_exchange_strong(there, nullptr);
  return true;
}

void adjust_interval() {
  const Duration now = monotonic_now();
  const Duration passed = now - window_start.load();
  if (passed < window) return;
  window_start = now;
  const std::uint64_t affordable = passed / time_for_each_trace;
  const std::uint64_t fitting = (interval * traces_in_window.exchange(0) + affordable - 1) / affordable;
  interval = std::clamp<std::uint64_t>(fitting, 1, greatest_interval);
}

// 0 if it is not in the sample.
std::size_t weight_of(std::size_t size) {
  if (++requests % requests_between_clock_readings == 0) adjust_interval();
  const std::uint64_t bytes = interval.load(std::memory_order_relaxed);
  if (size >= bytes) return size;
  // Threads must not all draw the same.
  if (draws == 0) draws = monotonic_now().count();
  draws = Random(draws).next();
  return (draws >> 32) * bytes >> 32 < size ? bytes : 0;
}

void* sampled(void* context, std::size_t size, auto allocate) {
  const Domain& domain = *static_cast<Domain*>(context);
  if (std::exchange(is_inside, true)) return allocate(domain.plain);
  void* block = allocate(domain.plain);
  if (const std::size_t weight = block != nullptr ? weight_of(size) : 0; weight > 0) {
    ++traces_in_window;
    enter_as_traced(block);
    block_in_hand = block;
    block = domain.traced.malloc(domain.traced.context, weight);
  }
  is_inside = false;
  return block;
}

void forget(const Domain& domain, void* block) {
  block_in_hand = block;
  domain.traced.free(domain.traced.context, block);
  block_in_hand = nullptr;
}

Allocator above_tracemalloc(Domain& domain) {
  return {&domain,
          [](void* own, std::size_t size) {
            return sampled(own, size, [&](const Allocator& next) { return next.malloc(next.context, size); });
          },
          [](void* own, std::size_t count, std::size_t size) {
            return sampled(own, count * size,
                           [&](const Allocator& next) { return next.calloc(next.context, count, size); });
          },
          [](void* own, void* block, std::size_t size) {
            if (!is_inside && take_out_of_traced(block)) forget(*static_cast<Domain*>(own), block);
            return sampled(own, size,
                           [&](const Allocator& next) { return next.realloc(next.context, block, size); });
          },
          [](void* own, void* block) {
            const Domain& of_block = *static_cast<Domain*>(own);
            const Allocator& next = take_out_of_traced(block) ? of_block.traced : of_block.plain;
            next.free(next.context, block);
          }};
}

Allocator below_tracemalloc(Domain& domain) {
  return {&domain.plain,
          [](void* plain, std::size_t size) {
            const auto& next = *static_cast<Allocator*>(plain);
            return block_in_hand != nullptr ? std::exchange(block_in_hand, nullptr)
                                            : next.malloc(next.context, size);
          },
          [](void* plain, std::size_t count, std::size_t size) {
            const auto& next = *static_cast<Allocator*>(plain);
            return next.calloc(next.context, count, size);
          },
          [](void* plain, void* block, std::size_t size) {
            const auto& next = *static_cast<Allocator*>(plain);
            return next.realloc(next.context, block, size);
          },
          [](void* plain, void* block) {
            const auto& next = *static_cast<Allocator*>(plain);
            if (block != block_in_hand) next.free(next.context, block);
          }};
}

void wrap_allocators(Allocator Domain::*wrapped, Allocator (*wrapper_of)(Domain&)) {
  get_allocator = reinterpret_cast<decltype(get_allocator)>(::dlsym(RTLD_DEFAULT, "PyMem_GetAllocator"));
  set_allocator = reinterpret_cast<decltype(set_allocator)>(::dlsym(RTLD_DEFAULT, "PyMem_SetAllocator"));
  if (get_allocator == nullptr || set_allocator == nullptr) return;
  for (int index = 0; Domain & domain : domains) {
    get_allocator(index, &(domain.*wrapped));
    const Allocator wrapper = wrapper_of(domain);
    set_allocator(index++, &wrapper);
  }
}

}  // namespace
}  // namespace heapsoak::probe::python_sampling

#pragma GCC visibility push(default)
extern "C" {

void heapsoak_before_tracemalloc() {
  using namespace heapsoak::probe::python_sampling;
  wrap_allocators(&Domain::plain, below_tracemalloc);
}

void heapsoak_after_tracemalloc() {
  using namespace heapsoak::probe::python_sampling;
  wrap_allocators(&Domain::traced, above_tracemalloc);
}

}  // extern "C"
#pragma GCC visibility pop
