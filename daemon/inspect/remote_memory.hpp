#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/address_range.hpp"
#include "base/files.hpp"

namespace heapsoak {

// The memory of another process. It needs the right to trace that.
class RemoteMemory {
 public:
  enum class Access { read, write };
  static constexpr std::uintptr_t page_size = 4096;

  explicit RemoteMemory(pid_t pid, Access access = Access::read);

  bool is_open() const { return memory_ && page_map_; }

  bool read(std::uintptr_t address, void* into, std::size_t bytes) const;
  bool write(std::uintptr_t address, const void* from, std::size_t bytes) const;

  // Empty if they cannot all be read.
  template <typename Item>
  std::vector<Item> read_array(std::uintptr_t address, std::size_t count) const {
    std::vector<Item> items(count);
    return read(address, items.data(), count * sizeof(Item)) ? std::move(items) : std::vector<Item>();
  }

  // These remember what they have read last, so they are quick for addresses in order, and see no later
  // change there.
  bool is_resident(std::uintptr_t address);
  // Of the pages that it has written to or read. `words` lie from `address` on.
  using VisitWords = std::function<void(std::uintptr_t address, std::span<const std::uintptr_t> words)>;
  void each_word_in(AddressRange range, const VisitWords& visit);

 private:
  std::uint64_t page_entry(std::uintptr_t address);
  bool is_in_use(std::uintptr_t address);

  Descriptor memory_;
  Descriptor page_map_;
  std::uintptr_t first_mapped_page_ = 0;
  std::vector<std::uint64_t> page_entries_;
  AddressRange window_;
  std::vector<std::uintptr_t> words_;
};

}  // namespace heapsoak
