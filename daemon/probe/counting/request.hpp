#pragma once

#include "allocators/known_allocator.hpp"
#include "probe/counting/ledger.hpp"
#include "probe/counting/sampling.hpp"
#include "probe/counting/size_memory.hpp"
#include "probe/hooks/other_entries.hpp"

namespace heapsoak::probe {

// Which way malloc and free may take for a thread that has its account.
enum class FastPath : std::uint8_t {
  none,
  glibc,         // a block's size is in its header
  size_classes,  // it is in `size_memory`
  asking,        // the allocator must tell
};

inline constinit std::atomic<FastPath> fast_path{FastPath::none};

// That of `size_memory`, or 0 if this path has no use for it, so that one comparison checks both.
inline constinit std::atomic<std::size_t> most_remembered_bytes{0};

// After a change to what it depends on. The thread must be aside.
void choose_fast_path();

// Once a program's allocator is known. The thread must be aside.
void trust_size_classes(SizeClasses classes);

// Leaves out the requests that this code makes, until an empty range is given.
void ignore_callers_in(AddressRange code);

// What was known of a block before it was given to realloc.
struct Departure {
  std::size_t usable = 0;
  std::optional<SampledBlock> sampled;
};

// One request by the general way, from an entry point until it returns.
class Request {
 public:
  explicit Request(const void* caller);
  Request(const Request&) = delete;
  ~Request();

  void* malloc(std::size_t size) const;
  const Request& aligned_to(std::size_t align) const;
  // For a request whose block may start inside one of the allocator's size classes.
  const Request& may_be_offset() const;
  // These two give `block`. The second is for one from malloc or calloc.
  void* allocated(void* block, std::size_t requested) const;
  void* learn_size(void* block, std::size_t requested) const;

  // Before the real allocator sees the block; then one of the two below.
  Departure departing(void* block) const;
  void freed(const Departure& departure) const;
  void kept(void* block, const Departure& departure) const;

  // Those three and `allocated`, around a call like realloc.
  void* resized(void* old_block, std::size_t size, auto resize) const {
    const Departure departure = departing(old_block);
    void* block = resize();
    // Null means that it failed and kept the old block, unless the size is 0.
    if (old_block != nullptr && block == nullptr && size != 0) {
      kept(old_block, departure);
    } else if (old_block != nullptr) {
      freed(departure);
    }
    allocated(block, size);
    if (block == old_block && fast_path == FastPath::size_classes) size_memory::forget_if_cut_to(block, size);
    return block;
  }

  // In place of all those, for an allocator that is built into the program.
  void pass_to_built_in(OtherRequest& other) const;

 private:
  void count(void* block, std::size_t requested, std::size_t usable) const;

  bool stepped_aside_;
  Account* account_ = nullptr;  // null if it is not counted
};

// What the fast path leaves undone for a block that it has counted. Gives `block`.
void* follow_up_allocation(void* block);

// Notes where glibc has put a block, since its own mmap passes no hook.
void note_glibc_pages(void* block);

}  // namespace heapsoak::probe
