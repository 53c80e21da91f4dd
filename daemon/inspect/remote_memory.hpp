#pragma once

#include <bitset>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/address_range.hpp"
#include "base/files.hpp"
#include "inspect/memory_view.hpp"

namespace heapsoak {

// The memory of another process. It goes through /proc/PID/mem, since process_vm_readv would copy each page
// that is shared with a fork.
class RemoteMemory : public MemoryView {
 public:
  enum class Access { read, write };

  explicit RemoteMemory(pid_t pid, Access access = Access::read);

  // False without the right to trace the process, though it is never traced.
  bool is_open() const { return memory_ && page_map_; }

  // These bring in the pages that are not resident.
  using MemoryView::read;
  bool read(std::uintptr_t address, void* into, std::size_t bytes) const;
  bool write(std::uintptr_t address, const void* from, std::size_t bytes) const;

  // Empty if they cannot all be read.
  template <typename Item>
  std::vector<Item> read_array(std::uintptr_t address, std::size_t count) const {
    std::vector<Item> items(count);
    return read(address, items.data(), count * sizeof(Item)) ? std::move(items) : std::vector<Item>();
  }

  // The rest bring in no page that was never touched. They remember which pages there are, and see no later
  // change.
  std::size_t read_some(std::uintptr_t address, void* into, std::size_t bytes) override;
  void look_again(std::uintptr_t address) override;
  std::size_t reads_stopped_by_swap() const override { return reads_stopped_by_swap_; }
  bool is_resident(std::uintptr_t address) { return state_of(address) == Page::resident; }
  // Of the pages that it has written to or read. `words` lie from `address` on.
  using VisitWords = std::function<void(std::uintptr_t address, std::span<const std::uintptr_t> words)>;
  void each_word_in(AddressRange range, const VisitWords& visit);

 private:
  enum class Page { missing, resident, swapped };
  static constexpr std::size_t pages_in_a_group = 256;
  struct Group {
    std::bitset<pages_in_a_group> resident;
    std::bitset<pages_in_a_group> swapped;
  };

  Page state_of(std::uintptr_t address);
  std::size_t read_as_far_as_it_goes(std::uintptr_t address, void* into, std::size_t bytes) const;

  Descriptor memory_;
  Descriptor page_map_;
  std::unordered_map<std::uintptr_t, Group> groups_;
  std::size_t reads_stopped_by_swap_ = 0;
  AddressRange window_;
  std::vector<std::uintptr_t> words_;
};

}  // namespace heapsoak
