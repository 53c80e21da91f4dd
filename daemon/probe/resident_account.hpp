#pragma once

#include "allocators/known_allocator.hpp"
#include "base/proc.hpp"
#include "base/sample.hpp"

namespace heapsoak {

std::int64_t resident_bytes_in(AddressRange range);

// Says how much of this process's resident memory is the allocator's, and how much the harness's.
//
// The allocator's part is what mincore finds in the program break and in the ranges that its code mapped.
// glibc maps its other arenas and large blocks unseen, so those are what remains of the anonymous memory,
// up to the size that mallinfo2 gives for them.
class ResidentAccount {
 public:
  explicit ResidentAccount(const ServingAllocator& allocator);

  // Puts all that is resident now, and is not the allocator's, down to the harness.
  void settle_harness(const MemoryStatus& memory);

  // What has become resident since then in tables of the harness that grow.
  void set_table_bytes(std::int64_t bytes) { table_bytes_ = bytes; }

  // Fills harness_bytes and held_bytes. Without `may_walk_heap` it leans on its last look at glibc's heap, as
  // long as little has changed.
  void fill(Sample& sample, const MemoryStatus& memory, bool may_walk_heap);

 private:
  struct SeenBytes {
    std::int64_t allocators = 0;
    std::int64_t others = 0;
  };

  std::optional<SeenBytes> look() const;
  std::int64_t unseen_glibc_bytes(const Sample& sample) const;

  ServingAllocator allocator_;
  MemoryStatus at_start_;
  std::uintptr_t break_start_;
  std::int64_t harness_bytes_ = 0;
  std::int64_t harness_anonymous_bytes_ = 0;
  std::int64_t table_bytes_ = 0;
  std::int64_t rest_at_last_walk_ = 0;
  std::int64_t unexplained_bytes_ = 0;  // anonymous, and nobody's that we know of: stacks, static data
};

}  // namespace heapsoak
