#pragma once

#include <memory>

#include "probe/pages.hpp"

namespace heapsoak::pattern {

// An array that is on no heap, and resident only as far as it has been used. Its items start as zero bytes.
template <typename Item>
class MappedArray {
 public:
  MappedArray() = default;
  MappedArray(const MappedArray&) = delete;
  ~MappedArray() {
    if (items_ == nullptr) return;
    if constexpr (!std::is_trivially_destructible_v<Item>) std::destroy_n(items_, count_);
    ::syscall(SYS_munmap, items_, count_ * sizeof(Item));
  }

  // False, with errno set, if there is no room.
  bool reserve(std::size_t count) {
    if (count == 0) return true;
    items_ = static_cast<Item*>(map_harness_pages(count * sizeof(Item), MAP_NORESERVE));
    if (items_ == nullptr) return false;
    count_ = count;
    // A huge page would make resident what nobody has used.
    ::madvise(items_, count * sizeof(Item), MADV_NOHUGEPAGE);
    if constexpr (!std::is_trivial_v<Item>) std::uninitialized_value_construct_n(items_, count);
    return true;
  }

  explicit operator bool() const { return items_ != nullptr; }
  Item& operator[](std::size_t index) const { return items_[index]; }
  Item* begin() const { return items_; }
  Item* end() const { return items_ + count_; }
  AddressRange extent() const {
    return {reinterpret_cast<std::uintptr_t>(begin()), reinterpret_cast<std::uintptr_t>(end())};
  }

  // What is resident once the first `used` items have been written.
  std::size_t resident_bytes(std::size_t used) const {
    const auto page = static_cast<std::size_t>(::getpagesize());
    return items_ == nullptr ? 0 : (used * sizeof(Item) + page - 1) / page * page;
  }

 private:
  Item* items_ = nullptr;
  std::size_t count_ = 0;
};

}  // namespace heapsoak::pattern
