#pragma once

#include <malloc.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

// The allocator to which every request is passed on.
namespace heapsoak::probe {

struct RealAllocator {
  void* (*malloc)(std::size_t);  // without the attributes by which a compiler would refuse ChunkHeader
  decltype(&::free) free;
  decltype(&::malloc_usable_size) usable_size;  // null if it is not the allocator's own
  // glibc never calls its own entry points, and a block's size can be read from its header.
  bool is_glibc;
  void* (*calloc)(std::size_t, std::size_t);
  void* (*realloc)(void*, std::size_t);
  decltype(&::memalign) memalign;
  decltype(&::aligned_alloc) aligned_alloc;
  decltype(&::posix_memalign) posix_memalign;
  decltype(&::valloc) valloc;
  decltype(&::realpath) realpath;
};

inline constinit RealAllocator resolved{};

void resolve_allocator();

bool is_in_serving_library(const void* function);

inline const RealAllocator& real() {
  if (resolved.malloc == nullptr) [[unlikely]]
    resolve_allocator();
  return resolved;
}

// For pvalloc, which goes to valloc: jemalloc has none, and could not free glibc's.
inline std::size_t in_whole_pages(std::size_t size) {
  const auto page = static_cast<std::size_t>(::getpagesize());
  return size > SIZE_MAX - page ? SIZE_MAX : (size + page - 1) / page * page;
}

// The word before one of glibc's blocks: the size of its chunk, and three flags.
class ChunkHeader {
 public:
  explicit ChunkHeader(const void* block) : word_(static_cast<const std::size_t*>(block)[-1]) {}

  bool is_mapped() const { return (word_ & 2) != 0; }
  bool is_in_thread_arena() const { return (word_ & 4) != 0; }
  std::size_t chunk_size() const { return word_ & ~std::size_t{7}; }
  std::size_t usable_size_in_arena() const { return chunk_size() - sizeof word_; }

 private:
  std::size_t word_;
};

inline std::size_t usable_size_of(void* block) {
  return real().usable_size != nullptr ? resolved.usable_size(block) : 0;
}

}  // namespace heapsoak::probe
