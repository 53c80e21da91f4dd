#pragma once

#include <utility>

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

[[gnu::noinline]] inline void* count_generally(void* block, std::size_t size) {
  return Request(nullptr).allocated(block, size);
}

[[gnu::noinline]] inline void settle_and_release(void* block, Account& mine) {
  ledger::settle(mine);
  resolved.free(block);
}

[[gnu::always_inline]] inline void* count_quickly(Account& mine, void* block, std::size_t size,
                                                  std::size_t usable) {
  ledger::count_allocation(mine, size, usable);
  if (ledger::must_settle_after_allocation(mine) || ledger::sample_is_due(mine)) [[unlikely]]
    return follow_up_allocation(block, size);
  return block;
}

[[gnu::noinline]] inline void* allocate_from_other(std::size_t size, Account& mine) {
  ledger::active_account = nullptr;
  void* block = resolved.malloc(size);
  ledger::active_account = &mine;
  return block != nullptr ? count_quickly(mine, block, size, resolved.usable_size(block)) : nullptr;
}

[[gnu::noinline]] inline void release_to_other(void* block, Account& mine) {
  ledger::active_account = nullptr;
  if (ledger::count_free(mine, resolved.usable_size(block))) [[unlikely]]
    ledger::settle(mine);
  resolved.free(block);
  ledger::active_account = &mine;
}

[[gnu::always_inline]] inline void* allocate(std::size_t size) {
  Account* mine = ledger::active_account;
  const FastPath path = fast_path.load(std::memory_order_relaxed);
  if (mine == nullptr || path == FastPath::none || mine->calls_until_timed <= 1) [[unlikely]]
    return allocate_generally(size, __builtin_return_address(0));
  --mine->calls_until_timed;
  if (path != FastPath::glibc) return allocate_from_other(size, *mine);
  void* block = resolved.malloc(size);
  if (block == nullptr || ChunkHeader(block).is_mapped()) [[unlikely]]
    return count_generally(block, size);
  return count_quickly(*mine, block, size, ChunkHeader(block).usable_size_in_arena());
}

[[gnu::always_inline]] inline void release(void* block) {
  if (block == nullptr) return;
  Account* mine = ledger::active_account;
  const FastPath path = fast_path.load(std::memory_order_relaxed);
  if (mine == nullptr || path == FastPath::none || may_be_sampled(block)) [[unlikely]]
    return release_generally(block, __builtin_return_address(0));
  if (path != FastPath::glibc) return release_to_other(block, *mine);
  const ChunkHeader header(block);
  if (header.is_mapped()) [[unlikely]]
    return release_generally(block, nullptr);
  if (ledger::count_free(*mine, header.usable_size_in_arena())) [[unlikely]]
    return settle_and_release(block, *mine);
  resolved.free(block);
}

}  // namespace heapsoak::probe
