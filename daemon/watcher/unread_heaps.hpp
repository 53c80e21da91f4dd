#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "inspect/unread_cause.hpp"

namespace heapsoak {

struct UnreadHeap {
  UnreadCause cause = UnreadCause::inconsistent;
  std::string allocator;

  auto operator<=>(const UnreadHeap&) const = default;
};

// Why the kernel refuses this process a look at another's memory.
UnreadCause cause_of_refusal();

// A clause that follows "Its heap is not read, since".
std::string describe(const UnreadHeap& heap);

// Weighs the heaps that one look has not read against those that it has.
class UnreadHeaps {
 public:
  void add_process(const std::optional<UnreadHeap>& unread, std::int64_t anonymous_bytes);

  // Nothing if the heaps that were read stand for the program.
  std::optional<UnreadHeap> main_obstacle() const;
  // That as a clause, or else empty.
  std::string describe() const;

 private:
  struct Weight {
    std::int64_t bytes = 0;
    std::int64_t processes = 0;
  };

  std::map<UnreadHeap, Weight> unread_;
  Weight all_;
};

}  // namespace heapsoak
