#pragma once

#include "probe/region.hpp"

namespace heapsoak::probe {

// The calling thread's stack, without this library's frames.
class CapturedStack {
 public:
  CapturedStack();

  // Its slot in the region, under the sample lock. A stack with no live bytes gives way to a new one.
  std::uint32_t enter_into(Region& region, SiteKind kind) const;

 private:
  std::array<std::uintptr_t, most_frames> addresses_;
  std::size_t count_ = 0;
};

}  // namespace heapsoak::probe
