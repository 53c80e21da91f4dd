#pragma once

#include <cstdlib>

#include "pattern/mapped_array.hpp"

namespace heapsoak::worker {

// The live blocks of one lap, by slot.
class SlotTable {
 public:
  struct Slot {
    void* block;         // null if it is free
    std::uint64_t size;  // or else the slot that was freed before it, plus 1
  };

  bool reserve(std::uint64_t count) {
    count_ = count;
    return slots_.reserve(count);
  }
  AddressRange extent() const { return slots_.extent(); }

  // Null if the trace has more live blocks than it said.
  Slot* take() {
    if (last_freed_ == 0) return used_ < count_ ? &slots_[used_++] : nullptr;
    Slot* slot = &slots_[last_freed_ - 1];
    last_freed_ = slot->size;
    return slot;
  }

  // Null unless it holds a block.
  Slot* find(std::uint64_t slot) const {
    return slot < used_ && slots_[slot].block != nullptr ? &slots_[slot] : nullptr;
  }

  void prefetch(std::uint64_t slot) const {
    __builtin_prefetch(slots_.begin() + (slot < used_ ? slot : 0), 1);
  }

  void give_back(Slot& slot) {
    slot = {nullptr, last_freed_};
    last_freed_ = &slot - slots_.begin() + 1;
  }

  // The lap is over, and what is live is left over.
  void retire() {
    for (std::uint64_t slot = 0; slot < used_; ++slot) left_over_ += slots_[slot].block != nullptr ? 1 : 0;
  }
  std::uint64_t left_over() const { return left_over_; }

  // Frees leftovers in the order of their slots, until this many have gone. False if they had already.
  bool release_up_to(std::uint64_t count) {
    if (released_ >= count) return false;
    for (; released_ < count; ++next_leftover_) {
      if (slots_[next_leftover_].block == nullptr) continue;
      std::free(slots_[next_leftover_].block);
      ++released_;
    }
    return true;
  }

  // Once every leftover has gone.
  void start_lap() { used_ = last_freed_ = left_over_ = released_ = next_leftover_ = 0; }

 private:
  pattern::MappedArray<Slot> slots_;
  std::uint64_t count_ = 0;
  std::uint64_t used_ = 0;
  std::uint64_t last_freed_ = 0;  // plus 1
  std::uint64_t left_over_ = 0;
  std::uint64_t released_ = 0;
  std::uint64_t next_leftover_ = 0;
};

}  // namespace heapsoak::worker
