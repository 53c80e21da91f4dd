#pragma once

#include <functional>

#include "inspect/glibc/layout.hpp"
#include "inspect/memory_view.hpp"

namespace heapsoak::glibc {

// Asked now and then during a long reading, which gives up if it says so.
using IsOverdue = std::function<bool()>;

// The bytes in an arena's bins and fast bins. Nothing if they cannot be followed, even when tried again.
std::optional<Word> bytes_in_bins(MemoryView& memory, ArenaPlace arena, Word bytes_of_arena,
                                  const IsOverdue& is_overdue);

}  // namespace heapsoak::glibc
