#include "probe/hooks/displaced_jemalloc.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string_view>

#include "allocators/library.hpp"
#include "probe/hooks/detours.hpp"
#include "probe/hooks/real_allocator.hpp"

namespace heapsoak::probe {
namespace {

// Flags also choose an arena and a cache, which only jemalloc has.
std::size_t alignment_in(int flags) { return std::size_t{1} << (flags & jemalloc_alignment_bits); }
bool needs_aligning(int flags) { return alignment_in(flags) > alignof(void*); }

void* zeroed_from(std::size_t start, void* block, int flags) {
  if (block == nullptr || (flags & jemalloc_zero_flag) == 0) return block;
  const std::size_t usable = ::malloc_usable_size(block);
  if (start < usable) std::memset(static_cast<char*>(block) + start, 0, usable - start);
  return block;
}

void* allocate_with_flags(std::size_t size, int flags) {
  return zeroed_from(0, needs_aligning(flags) ? ::memalign(alignment_in(flags), size) : ::malloc(size),
                     flags);
}

void* resize_with_flags(void* old_block, std::size_t size, int flags) {
  const std::size_t old_size = ::malloc_usable_size(old_block);
  if (!needs_aligning(flags)) return zeroed_from(old_size, ::realloc(old_block, size), flags);
  void* block = allocate_with_flags(size, flags);
  if (block == nullptr) return nullptr;
  std::memcpy(block, old_block, std::min(old_size, ::malloc_usable_size(block)));
  ::free(old_block);
  return block;
}

// These ignore their further arguments. To xallocx's caller, the block could not be resized in place.
void free_with_flags(void* block) { ::free(block); }
std::size_t size_of_block(void* block) { return ::malloc_usable_size(block); }
std::size_t size_to_expect(std::size_t size) { return size; }

std::uintptr_t choose_mended(const char* symbol, std::uintptr_t) {
  const std::string_view name = symbol;
  if (name == "mallocx") return reinterpret_cast<std::uintptr_t>(allocate_with_flags);
  if (name == "rallocx") return reinterpret_cast<std::uintptr_t>(resize_with_flags);
  if (name == "dallocx" || name == "sdallocx") return reinterpret_cast<std::uintptr_t>(free_with_flags);
  if (name == "sallocx" || name == "xallocx") return reinterpret_cast<std::uintptr_t>(size_of_block);
  return name == "nallocx" ? reinterpret_cast<std::uintptr_t>(size_to_expect) : 0;
}

}  // namespace

bool mend_displaced_jemalloc() {
  const void* inside = ::dlsym(RTLD_NEXT, "mallocx");
  auto* const mallctl = reinterpret_cast<int (*)(const char*, void*, std::size_t*, void*, std::size_t)>(
      ::dlsym(RTLD_NEXT, "mallctl"));
  forget_loader_error();
  if (inside == nullptr || mallctl == nullptr || is_in_serving_library(inside)) return false;
  // A library's constructor may have been there first.
  std::uint64_t allocated = 0;
  std::size_t size = sizeof allocated;
  if (mallctl("thread.allocated", &allocated, &size, nullptr, 0) != 0 || allocated != 0) return false;
  add_detours(inside, inside, choose_mended);
  return true;
}

}  // namespace heapsoak::probe
