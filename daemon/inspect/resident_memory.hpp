#pragma once

#include <sys/types.h>

#include <bitset>
#include <unordered_map>

#include "base/files.hpp"

namespace heapsoak {

// Memory that may be changing, and of which any part may be missing.
class MemoryView {
 public:
  static constexpr std::uintptr_t page_size = 4096;

  virtual ~MemoryView() = default;
  // Gives how many bytes it has read: those up to the first page that is missing.
  virtual std::size_t read_some(std::uintptr_t address, void* into, std::size_t bytes) = 0;
  // A page that was missing may have come since.
  virtual void look_again(std::uintptr_t) {}
  // How many reads have been cut short by a page that is swapped out.
  virtual std::size_t reads_stopped_by_swap() const { return 0; }

  template <typename Plain>
  std::optional<Plain> read(std::uintptr_t address) {
    Plain value{};
    return read_some(address, &value, sizeof value) == sizeof value ? std::optional(value) : std::nullopt;
  }
};

// The pages of another process that are resident. Reading any other would bring it in. It goes through
// /proc/PID/mem, since process_vm_readv would copy each page that is shared with a fork.
class ResidentMemory : public MemoryView {
 public:
  explicit ResidentMemory(pid_t pid);

  // False without the right to trace the process, though it is never traced.
  bool is_open() const { return memory_ && page_map_; }
  std::size_t read_some(std::uintptr_t address, void* into, std::size_t bytes) override;
  void look_again(std::uintptr_t address) override;
  std::size_t reads_stopped_by_swap() const override { return reads_stopped_by_swap_; }

 private:
  static constexpr std::size_t pages_in_a_group = 256;
  struct Group {
    std::bitset<pages_in_a_group> resident;
    std::bitset<pages_in_a_group> swapped;
  };

  bool is_resident(std::uintptr_t address);
  Group read_group(std::uintptr_t number) const;

  Descriptor memory_;
  Descriptor page_map_;
  std::unordered_map<std::uintptr_t, Group> groups_;
  std::size_t reads_stopped_by_swap_ = 0;
};

}  // namespace heapsoak
