#pragma once

#include <cstdint>
#include <optional>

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

}  // namespace heapsoak
