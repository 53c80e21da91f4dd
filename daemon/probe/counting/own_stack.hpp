#pragma once

#include <cerrno>
#include <mutex>

#include "probe/counting/process.hpp"
#include "probe/counting/stacks.hpp"
#include "probe/hooks/side_stack.hpp"

namespace heapsoak::probe {

// Calls `note` with the slot of the caller's stack, under the sample lock. The caller must have stepped
// aside.
template <typename Note>
void with_own_stack(SiteKind kind, Note note) {
  if (!owns_region()) return;
  const int callers_errno = errno;
  on_side_stack([&] {
    const CapturedStack stack;
    const std::lock_guard guard(process.region->sample_lock);
    note(stack.enter_into(*process.region, kind));
  });
  errno = callers_errno;
}

// Under the sample lock. `sign` is -1 for a block that goes.
inline void add_to_its_stack(const SampledBlock& block, int sign) {
  const auto add = [](auto& total, auto amount) {
    total.store(total.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
  };
  StackTotals& stack = process.region->stacks[block.stack];
  add(stack.live_bytes, sign * block.bytes);
  add(stack.live_blocks, sign * static_cast<double>(block.blocks));
  add(stack.variance, sign * static_cast<double>(block.variance));
  if (sign < 0) add(stack.freed_variance, block.variance);
}

}  // namespace heapsoak::probe
