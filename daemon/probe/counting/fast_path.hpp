#pragma once

#include "probe/counting/request.hpp"

// malloc and free as nearly every call takes them. Whatever is rare is a tail call out of line.
namespace heapsoak::probe {

[[gnu::noinline]] inline void* allocate_generally(std::size_t size, const void* caller) {
  return Request(caller).malloc(size);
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
[[gnu::always_inline]] inline bool count_in_advance(Account* mine, std::size_t size) {
  if (mine == nullptr) return false;
  const std::uint64_t requested = mine->requested_bytes.get() + size;
  if (requested >= mine->next_sample_at || mine->calls_until_timed <= 1) return false;
  --mine->calls_until_timed;
  mine->requested_bytes.set(requested);
  ledger::counter_of_size(*mine, size).add(1);
  mine->last_size = size;
  return true;
}

[[gnu::noinline]] inline void* finish_unusually(void* block) {
  Account& mine = *ledger::active_account;
  if (block != nullptr) {
    ledger::count_live(mine, resolved.usable_size(block));
    return follow_up_allocation(block);
  }
  mine.requested_bytes.add(-mine.last_size);
  ledger::counter_of_size(mine, mine.last_size).add(-1);
  return nullptr;
}

[[gnu::noinline]] inline void* allocate_from_other(std::size_t size, const void* caller) {
  Account* mine = ledger::active_account;
  if (size - 1 >= most_quick_bytes || fast_path.load(std::memory_order_relaxed) != FastPath::other ||
      !count_in_advance(mine, size)) [[unlikely]]
    return allocate_generally(size, caller);
  ledger::active_account = nullptr;
  void* block = resolved.malloc(size);
  ledger::active_account = mine;
  if (block == nullptr) [[unlikely]]
    return finish_unusually(block);
  return ledger::count_live(*mine, resolved.usable_size(block)) ? follow_up_allocation(block) : block;
}

[[gnu::noinline]] inline void release_to_other(void* block, const void* caller) {
  Account* mine = ledger::active_account;
  if (fast_path.load(std::memory_order_relaxed) != FastPath::other) [[unlikely]]
    return release_generally(block, caller);
  ledger::active_account = nullptr;
  if (ledger::count_free(*mine, resolved.usable_size(block))) [[unlikely]]
    ledger::settle(*mine);
  resolved.free(block);
  ledger::active_account = mine;
}

[[gnu::always_inline]] inline void* allocate(std::size_t size) {
  if (size - 1 >= most_quick_glibc_bytes.load(std::memory_order_relaxed)) [[unlikely]]
    return allocate_from_other(size, __builtin_return_address(0));
  Account* mine = ledger::active_account;
  if (!count_in_advance(mine, size)) [[unlikely]]
    return allocate_generally(size, __builtin_return_address(0));
  void* block = resolved.malloc(size);
  if (block == nullptr || ChunkHeader(block).is_mapped()) [[unlikely]]
    return finish_unusually(block);
  if (ledger::count_live(*mine, ChunkHeader(block).usable_size_in_arena())) [[unlikely]]
    return follow_up_allocation(block);
  return block;
}

[[gnu::always_inline]] inline void release(void* block) {
  if (block == nullptr) return;
  Account* mine = ledger::active_account;
  if (mine == nullptr || may_be_sampled(block)) [[unlikely]]
    return release_generally(block, __builtin_return_address(0));
  if (fast_path.load(std::memory_order_relaxed) != FastPath::glibc) [[unlikely]]
    return release_to_other(block, __builtin_return_address(0));
  const ChunkHeader header(block);
  if (header.is_mapped()) [[unlikely]]
    return release_generally(block, nullptr);
  if (ledger::count_free(*mine, header.usable_size_in_arena())) [[unlikely]]
    return settle_and_release(block, *mine);
  resolved.free(block);
}

}  // namespace heapsoak::probe
