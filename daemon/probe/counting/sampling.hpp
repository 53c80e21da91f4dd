#pragma once

#include "probe/hooks/other_entries.hpp"
#include "probe/region.hpp"

// The rare work of a request: sampling its stack, and timing it. The caller must have stepped aside.
namespace heapsoak::probe {

// How many sampled blocks start in each 256 bytes of the address space, folded. Neighbours share a cache
// line, so asking costs a free next to nothing.
inline constexpr std::size_t sampled_spot_count = 256 * kib;
alignas(4096) inline constinit std::array<std::atomic<std::uint8_t>, sampled_spot_count> sampled_spots{};

inline std::atomic<std::uint8_t>& spot_of(std::uintptr_t address) {
  return sampled_spots[(address >> 8) % sampled_spot_count];
}

inline bool may_be_sampled(const void* block) {
  return spot_of(reinterpret_cast<std::uintptr_t>(block)).load(std::memory_order_relaxed) != 0;
}

// For the block that has taken the account past its next_sample_at.
void sample_block(Account& mine, void* block, std::size_t requested, std::size_t usable);

// Call it before the block is freed, since another thread may then get its address.
std::optional<SampledBlock> unsample_block(void* block);
// For a block whose realloc failed.
void resample_block(Account& mine, void* block, const SampledBlock& sampled);

// In the child of a fork, whose region has no samples.
void forget_sampled_addresses();

// Calls the real malloc, times it if this is a program, and chooses the next call to be timed.
void* timed_malloc(Account& mine, std::size_t size);
void* timed_request(Account& mine, OtherRequest& other);

}  // namespace heapsoak::probe
