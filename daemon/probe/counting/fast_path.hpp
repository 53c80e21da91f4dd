#pragma once

#include "probe/counting/request.hpp"
#include "probe/counting/size_memory.hpp"

// malloc, calloc, realloc and free as nearly every call takes them. Whatever is rare is a tail call out of
// line.
namespace heapsoak::probe {

enum class Fill { none, zeroes };

template <Fill fill>
[[gnu::always_inline]] inline void* from_allocator(std::size_t size) {
  return fill == Fill::zeroes ? resolved.calloc(1, size) : resolved.malloc(size);
}

template <Fill fill>
[[gnu::noinline]] void* allocate_generally(std::size_t size, const void* caller) {
  const Request request(caller);
  return request.learn_size(
      fill == Fill::zeroes ? request.allocated(from_allocator<fill>(size), size) : request.malloc(size),
      size);
}

[[gnu::noinline]] inline void release_generally(void* block, const void* caller) {
  const Request request(caller);
  request.freed(request.departing(block));
  resolved.free(block);
}

[[gnu::noinline]] inline void settle_and_release(void* block, Account& mine) {
  ledger::settle(mine);
  resolved.free(block);
}

// A request is counted before the allocator sees it, so that next to nothing has to be kept across that call.
// False if it must go the general way.
[[gnu::always_inline]] inline bool count_in_advance(Account& mine, std::size_t size, std::size_t size_class,
                                                    bool may_be_timed) {
  const std::uint64_t requested = mine.requested_bytes.get() + size;
  if (requested >= mine.next_sample_at) [[unlikely]]
    return false;
  if (may_be_timed && --mine.calls_until_timed <= 0) [[unlikely]] {
    ++mine.calls_until_timed;
    return false;
  }
  mine.requested_bytes.set(requested);
  mine.sizes[size_class].add(1);
  mine.last_size = size;
  return true;
}

template <Fill fill>
[[gnu::always_inline]] inline void* from_allocator_aside(std::size_t size, Account* mine) {
  ledger::active_account = nullptr;
  void* block = from_allocator<fill>(size);
  ledger::active_account = mine;
  return block;
}

[[gnu::noinline]] inline void* finish_unusually(void* block) {
  Account& mine = *ledger::active_account;
  if (block != nullptr) {
    ledger::count_live(mine, resolved.usable_size(block));
    return follow_up_allocation(block);
  }
  mine.requested_bytes.add(-mine.last_size);
  mine.sizes[size_class_of(mine.last_size)].add(-1);
  return nullptr;
}

// For a block whose size its request does not tell.
[[gnu::always_inline]] inline void* finish_by_asking(void* block, Account& mine, FastPath path) {
  if (block == nullptr || (path == FastPath::glibc && ChunkHeader(block).is_mapped())) [[unlikely]]
    return finish_unusually(block);
  const std::size_t usable =
      path == FastPath::glibc ? ChunkHeader(block).usable_size_in_arena() : resolved.usable_size(block);
  if (path == FastPath::size_classes) size_memory::note_any(block, usable);
  return ledger::count_live(mine, usable) ? follow_up_allocation(block) : block;
}

template <Fill fill>
[[gnu::noinline]] void* allocate_and_ask(std::size_t size, const void* caller) {
  Account* mine = ledger::active_account;
  const FastPath path = fast_path.load(std::memory_order_relaxed);
  if (mine == nullptr || path == FastPath::none || size > PTRDIFF_MAX ||
      !count_in_advance(*mine, size, size_class_of(size), fill == Fill::none)) [[unlikely]]
    return allocate_generally<fill>(size, caller);
  return finish_by_asking(from_allocator_aside<fill>(size, mine), *mine, path);
}

[[gnu::noinline]] inline void ask_and_release(void* block, Account& mine, const void* caller) {
  if (fast_path.load(std::memory_order_relaxed) == FastPath::none) [[unlikely]]
    return release_generally(block, caller);
  ledger::active_account = nullptr;
  if (ledger::count_free(mine, resolved.usable_size(block))) [[unlikely]]
    ledger::settle(mine);
  resolved.free(block);
  ledger::active_account = &mine;
}

template <Fill fill>
[[gnu::always_inline]] inline void* allocate(std::size_t size) {
  Account* mine = ledger::active_account;
  if (size - 1 >= most_remembered_bytes.load(std::memory_order_relaxed) || mine == nullptr) [[unlikely]]
    return allocate_and_ask<fill>(size, __builtin_return_address(0));
  const size_memory::Answer known = size_memory::answer_to(size);
  if (known.usable == 0 || !count_in_advance(*mine, size, known.size_class, fill == Fill::none)) [[unlikely]]
    return allocate_generally<fill>(size, __builtin_return_address(0));
  const bool is_in_header = known.usable == size_memory::in_header;
  void* block = is_in_header ? from_allocator<fill>(size) : from_allocator_aside<fill>(size, mine);
  if (block == nullptr || (is_in_header && ChunkHeader(block).is_mapped())) [[unlikely]]
    return finish_unusually(block);
  if (!is_in_header) size_memory::note(block, known.usable);
  if (ledger::count_live(*mine, is_in_header ? ChunkHeader(block).usable_size_in_arena() : known.usable))
      [[unlikely]]
    return follow_up_allocation(block);
  return block;
}

[[gnu::always_inline]] inline void release(void* block) {
  if (block == nullptr) [[unlikely]]
    return;
  Account* mine = ledger::active_account;
  if (mine == nullptr || may_be_sampled(block)) [[unlikely]]
    return release_generally(block, __builtin_return_address(0));
  const FastPath path = fast_path.load(std::memory_order_relaxed);
  std::uint64_t usable = 0;
  if (path == FastPath::glibc) {
    if (ChunkHeader(block).is_mapped()) [[unlikely]]
      return release_generally(block, nullptr);
    usable = ChunkHeader(block).usable_size_in_arena();
  } else {
    usable = size_memory::recall(block);
    if (usable > size_memory::size_mask || path != FastPath::size_classes) [[unlikely]]
      return ask_and_release(block, *mine, __builtin_return_address(0));
  }
  if (ledger::count_free(*mine, usable)) [[unlikely]]
    return settle_and_release(block, *mine);
  resolved.free(block);
}

[[gnu::noinline]] inline void* resize_generally(void* old_block, std::size_t size, const void* caller) {
  return Request(caller).resized(old_block, size, [&] { return real().realloc(old_block, size); });
}

[[gnu::always_inline]] inline std::size_t usable_size_on(FastPath path, void* block) {
  if (path == FastPath::glibc) return ChunkHeader(block).usable_size_in_arena();
  const std::uint64_t recalled = size_memory::recall(block);
  return path == FastPath::size_classes && recalled <= size_memory::size_mask ? recalled
                                                                              : resolved.usable_size(block);
}

[[gnu::always_inline]] inline void* resize(void* old_block, std::size_t size) {
  Account* mine = ledger::active_account;
  const FastPath path = fast_path.load(std::memory_order_relaxed);
  const bool has_old = old_block != nullptr;
  if (mine == nullptr || path == FastPath::none || size - 1 >= PTRDIFF_MAX || may_be_sampled(old_block) ||
      (path == FastPath::glibc && has_old && ChunkHeader(old_block).is_mapped()) ||
      !count_in_advance(*mine, size, size_class_of(size), false)) [[unlikely]]
    return resize_generally(old_block, size, __builtin_return_address(0));
  ledger::active_account = nullptr;
  const std::size_t old_usable = has_old ? usable_size_on(path, old_block) : 0;
  void* block = resolved.realloc(old_block, size);
  ledger::active_account = mine;
  const bool stays_in_page = block == old_block && path == FastPath::size_classes;
  if (stays_in_page && size_memory::has_class_that_holds(block, size)) {
    mine->frees.add(1);
    return block;
  }
  if (has_old && block != nullptr && ledger::count_free(*mine, old_usable)) [[unlikely]]
    ledger::settle(*mine);
  finish_by_asking(block, *mine, path);
  if (stays_in_page) size_memory::forget_if_cut_to(block, size);
  return block;
}

}  // namespace heapsoak::probe
