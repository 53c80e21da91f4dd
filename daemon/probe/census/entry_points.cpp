// C's ways into the heap. Each is noted and passed on unchanged, unless its stack has a heap of its own.
#include <cerrno>
#include <cstring>

#include <algorithm>
#include "probe/census/apart_heap.hpp"
#include "probe/census/block_table.hpp"
#include "probe/census/callers.hpp"
#include "probe/hooks/host.hpp"
#include "probe/hooks/other_entries.hpp"
#include "probe/hooks/real_allocator.hpp"

namespace heapsoak::census {
namespace {

constexpr std::size_t usual_alignment = alignof(std::max_align_t);

bool needs_stack(const Aside& aside) { return !aside.is_nested() && (keeps_tables || apart::is_in_use()); }

// What the last user of this memory has left in it would seem to point to blocks that are lost. To clear all
// of a large block would make pages resident that the program may never touch.
void* cleared(void* block, std::size_t size) {
  constexpr std::size_t most_cleared_bytes = 4096;
  return block != nullptr && keeps_tables ? std::memset(block, 0, std::min(size, most_cleared_bytes)) : block;
}

// An `align` of 0 leaves it to the allocator in any case.
template <typename Allocate>
[[gnu::always_inline]] inline void* allocate(std::size_t size, std::size_t align, Allocate from_allocator) {
  const Aside aside;
  if (!needs_stack(aside)) return from_allocator();
  const std::uint32_t stack = callers_stack();
  if (!keeps_tables) {
    void* own = apart::is_chosen(stack) ? apart::allocate(size, align) : nullptr;
    return own != nullptr ? own : from_allocator();
  }
  if (root().is_purge_asked.load(std::memory_order_relaxed)) [[unlikely]]
    purge_once();
  void* block = from_allocator();
  if (block != nullptr) enter_block(block, size, stack);
  return block;
}

template <typename Release>
[[gnu::always_inline]] inline void release(void* block, Release to_allocator) {
  const Aside aside;
  if (apart::holds(block)) return apart::release(block);
  if (block != nullptr && keeps_tables && !aside.is_nested()) {
    if (const std::optional<Block> known = take_out(block)) note_hole(*known);
  }
  to_allocator();
}

void* resize_apart(void* old_block, std::size_t size) {
  if (size <= apart::usable_size(old_block)) return old_block;
  void* block = ::malloc(size);
  if (block == nullptr) return nullptr;
  std::memcpy(block, old_block, apart::usable_size(old_block));
  ::free(old_block);
  return block;
}

// A block that the allocator has stays with the allocator.
template <typename Resize>
[[gnu::always_inline]] inline void* resize(void* old_block, std::size_t size, Resize in_allocator) {
  const Aside aside;
  if (aside.is_nested() || !keeps_tables) return in_allocator();
  const std::uint32_t stack = callers_stack();
  ++root().moves;
  const std::optional<Block> known = take_out(old_block);
  void* block = in_allocator();
  // Null means that it failed and kept the old block, unless the size is 0.
  if (known && block == nullptr && size != 0) {
    put_back(*known);
  } else if (known && block != old_block) {
    note_hole(*known);
  }
  if (block != nullptr) enter_block(block, size, stack);
  --root().moves;
  return block;
}

}  // namespace
}  // namespace heapsoak::census

namespace census = heapsoak::census;
namespace probe = heapsoak::probe;
using probe::real;

void* probe::allocate_for_new(size_t size, size_t align, size_t) {
  return align == 0 ? ::malloc(size) : ::aligned_alloc(align, size);
}

void probe::pass_on(OtherRequest& other, const void*) {
  const auto perform = [&] { return other.perform(); };
  if (other.effect() == Effect::frees) return census::release(other.old_block(), perform);
  if (census::apart::holds(other.old_block()))
    return other.answer_with(census::resize_apart(other.old_block(), other.size()));
  if (other.effect() == Effect::resizes) census::resize(other.old_block(), other.size(), perform);
  if (other.effect() == Effect::allocates) census::allocate(other.size(), 0, perform);
}

#pragma GCC visibility push(default)
extern "C" {

void* malloc(size_t size) noexcept {
  return census::allocate(size, census::usual_alignment,
                          [=] { return census::cleared(real().malloc(size), size); });
}

void free(void* block) noexcept {
  census::release(block, [=] { real().free(block); });
}

void* calloc(size_t count, size_t size) noexcept {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) return real().calloc(count, size);
  void* block = census::allocate(bytes, census::usual_alignment, [=] { return real().calloc(count, size); });
  return census::apart::holds(block) ? std::memset(block, 0, bytes) : block;
}

void* memalign(size_t align, size_t size) noexcept {
  return census::allocate(size, align, [=] { return census::cleared(real().memalign(align, size), size); });
}

void* aligned_alloc(size_t align, size_t size) noexcept {
  return census::allocate(size, align,
                          [=] { return census::cleared(real().aligned_alloc(align, size), size); });
}

void* valloc(size_t size) noexcept {
  return census::allocate(size, ::getpagesize(), [=] { return real().valloc(size); });
}

void* pvalloc(size_t size) noexcept { return valloc(probe::in_whole_pages(size)); }

int posix_memalign(void** result, size_t align, size_t size) noexcept {
  int error = 0;
  void* block = census::allocate(size, align >= sizeof(void*) ? align : 0, [&] {
    error = real().posix_memalign(result, align, size);
    return error == 0 ? census::cleared(*result, size) : nullptr;
  });
  if (error == 0) *result = block;
  return error;
}

void* realloc(void* old_block, size_t size) noexcept {
  if (census::apart::holds(old_block)) return census::resize_apart(old_block, size);
  const auto in_allocator = [=] { return real().realloc(old_block, size); };
  return old_block == nullptr ? census::allocate(size, census::usual_alignment, in_allocator)
                              : census::resize(old_block, size, in_allocator);
}

// A program that asks may keep pointers in the whole of it.
size_t malloc_usable_size(void* block) noexcept {
  if (census::apart::holds(block)) return census::apart::usable_size(block);
  const census::Aside aside;
  const size_t size = probe::usable_size_of(block);
  if (block != nullptr && census::keeps_tables && !aside.is_nested()) census::widen_block(block, size);
  return size;
}

}  // extern "C"
#pragma GCC visibility pop
