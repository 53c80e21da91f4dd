#pragma once

#include "probe/census/process.hpp"
#include "probe/unwinding/unwind.hpp"

namespace heapsoak::census {

// Tells whose request this is without unwinding it. Once a stack has been unwound, it is known where each of
// its return addresses lies. A later request at the same depth reads those places in turn: each address that
// it finds there says where the next one is, and the last names the stack. So it costs a few loads a frame,
// and the callers of a wrapper are still told apart. Only an address that has not been seen there leads to
// the unwinder.

inline constinit SpinLock stack_lock;
// While a pattern works on a pool, the pool stands for the stack.
inline constinit thread_local std::uint32_t pool_stack = 0;

AddressRange own_code();
std::uint32_t stack_of_pool(std::uint32_t number);

// A step is the place of the next return address, which is even, or else twice the stack's number and 1. Its
// two words are the step, and that XOR its key, so that a torn one matches no key. A key has two places.
inline std::atomic<std::uint64_t>* places_of(FixedTables& tables, std::uint64_t key) {
  return &tables.steps[(key >> 40) % (tables.steps.size() / 4) * 4];
}

// 0 if it is not known.
[[gnu::always_inline]] inline std::uint64_t step_for(FixedTables& tables, std::uint64_t key) {
  const std::atomic<std::uint64_t>* place = places_of(tables, key);
  for (const std::size_t way : {0, 2}) {
    const std::uint64_t step = place[way].load(std::memory_order_relaxed);
    if ((place[way + 1].load(std::memory_order_relaxed) ^ step) == key) return step;
  }
  return 0;
}

// `depth` is an address in the frame of the library's entry point.
std::uint32_t learn_callers(FixedTables& tables, std::uintptr_t depth);

[[gnu::always_inline]] inline std::uint32_t callers_stack() {
  FixedTables* tables = fixed_tables();
  if (pool_stack != 0 || tables == nullptr) return pool_stack;
  const auto depth = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  for (std::uint64_t key = probe::mix(0, depth);;) {
    const std::uint64_t step = step_for(*tables, key);
    if (step % 2 == 1) return static_cast<std::uint32_t>(step / 2);
    if (step == 0) return learn_callers(*tables, depth);
    key = probe::mix(key, *reinterpret_cast<const std::uintptr_t*>(step));
  }
}

}  // namespace heapsoak::census
