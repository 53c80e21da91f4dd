#include "worker/runtime/registry.hpp"

#include <linux/membarrier.h>
#include <sched.h>

#include <bit>

#include "probe/pages.hpp"

namespace heapsoak::worker {
namespace {

bool membarrier(int command) { return ::syscall(SYS_membarrier, command, 0, 0) == 0; }

std::size_t hash_of(std::string_view name) {
  return std::max<std::size_t>(1, std::hash<std::string_view>()(name));
}

template <typename Item>
std::span<Item> map_items(std::size_t count) {
  auto* items = static_cast<Item*>(map_harness_pages(count * sizeof(Item), 0));
  if (items == nullptr) throw std::bad_alloc();
  std::uninitialized_default_construct_n(items, count);
  return {items, count};
}

}  // namespace

// The table is at most half full, which keeps a search to about two steps.
Registry::Registry(std::size_t most_names, std::uint32_t threads)
    : slots_(map_items<Slot>(std::bit_ceil(2 * most_names))),
      callers_(map_items<Caller>(threads)),
      kernel_has_barrier_(membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)),
      room_(most_names) {
  for (std::uint32_t thread = 0; thread < threads; ++thread) {
    callers_[thread].thread_ = thread;
    callers_[thread].needs_fence_ = !kernel_has_barrier_;
  }
}

Registry::~Registry() {
  ::munmap(slots_.data(), slots_.size_bytes());
  ::munmap(callers_.data(), callers_.size_bytes());
}

Slot& Registry::place_of(std::string_view name, std::size_t hash) const {
  for (std::size_t index = hash;; ++index) {
    Slot& slot = slots_[index & (slots_.size() - 1)];
    const std::size_t found = slot.hash_.load(std::memory_order_acquire);
    if (found == 0 || (found == hash && name == std::string_view(slot.name_.data(), slot.length_)))
      return slot;
  }
}

Slot* Registry::find(std::string_view name) const {
  const std::size_t hash = hash_of(name);
  Slot& slot = place_of(name, hash);
  return slot.hash_.load(std::memory_order_acquire) == hash ? &slot : nullptr;
}

Slot* Registry::add(std::string_view name) {
  const std::lock_guard lock(adding_);
  const std::size_t hash = hash_of(name);
  Slot& slot = place_of(name, hash);
  if (slot.hash_ != 0) return &slot;
  if (room_ == 0 || name.size() > Slot::longest_name) return nullptr;
  --room_;
  slot.length_ = static_cast<std::uint8_t>(name.copy(slot.name_.data(), name.size()));
  slot.hash_.store(hash, std::memory_order_release);
  return &slot;
}

Module* Registry::swap(Slot& slot, Module* module) const {
  Module* const before = slot.module_.exchange(module);
  if (before != nullptr && kernel_has_barrier_) membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
  return before;
}

void Registry::drain(const Module& module) const {
  constexpr int eager_looks = 64;
  for (const Caller& each : callers_) {
    for (std::int64_t looks = 0; each.inside_ == &module; ++looks) {
      if (looks < eager_looks) {
        ::sched_yield();
      } else {
        ::usleep(50);
      }
    }
  }
}

}  // namespace heapsoak::worker
