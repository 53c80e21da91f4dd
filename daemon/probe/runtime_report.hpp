#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace heapsoak::probe {

// What a language runtime says of its heaps from within its process. A watcher asks by raising one of the two
// counts, and each heap answers when its thread next comes to a safe moment.
struct RuntimeReport {
  struct Heap {
    using Amount = std::atomic<std::int64_t>;  // 0 if it is not known

    std::atomic<bool> is_taken;
    std::atomic<bool> has_told;
    Amount used_bytes;
    Amount committed_bytes;
    Amount limit_bytes;
    Amount known_malloc_bytes;  // that its collector takes into account
    Amount collections;

    // Of the collection that was asked for last. The number is written after the others.
    Amount live_bytes;
    Amount external_bytes;
    Amount collection_ns;
    std::atomic<std::uint32_t> answered;
  };

  mutable std::atomic<std::uint32_t> looks;
  mutable std::atomic<std::uint32_t> collections_asked;
  // Readings are compared one by one, so they must be exact at any cost, and without what a compiler makes.
  mutable std::atomic<bool> is_in_experiment;
  std::array<Heap, 128> heaps;
};

}  // namespace heapsoak::probe
