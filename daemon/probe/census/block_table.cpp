#include "probe/census/block_table.hpp"

#include <bit>
#include <cerrno>
#include <mutex>
#include <span>

#include "probe/census/process.hpp"
#include "probe/pages.hpp"

namespace heapsoak::census {
namespace {

constexpr std::uint32_t blocks_in_a_page = 4096 / sizeof(Block);

// A table is kept between half and five sixths full, so a block takes 19 to 32 bytes of it.
bool is_too_full(const Shard& shard) {
  return 6 * (std::uint64_t{shard.count} + 1) > 5 * std::uint64_t{shard.capacity};
}
bool is_too_empty(const Shard& shard) {
  return shard.capacity > 8 * blocks_in_a_page && 2 * shard.count < shard.capacity;
}
std::uint32_t capacity_for(std::uint32_t count) {
  return (count + count / 5 * 3) / blocks_in_a_page * blocks_in_a_page + blocks_in_a_page;
}

std::uint64_t hash_of(std::uint64_t eighth_of_address) {
  const std::uint64_t hash = eighth_of_address * 0x9E3779B97F4A7C15;
  return (hash ^ hash >> 32) * 0xD6E8FEB86659FD93;
}

Shard& shard_of(std::uint64_t hash) { return root().shards[hash >> 58]; }
std::uint32_t home_of(std::uint64_t hash, std::uint32_t capacity) {
  return (hash >> 26 & 0xFFFFFFFF) * capacity >> 32;
}

// Its own place, or the empty one that it would take.
std::uint32_t place_of(std::span<const Block> blocks, std::uint64_t eighth_of_address) {
  std::uint32_t place = home_of(hash_of(eighth_of_address), blocks.size());
  while (blocks[place].eighth_of_address != 0 && blocks[place].eighth_of_address != eighth_of_address) {
    if (++place == blocks.size()) place = 0;
  }
  return place;
}

[[gnu::noinline]] bool resize(Shard& shard) {
  const int callers_errno = errno;
  const std::uint32_t capacity = capacity_for(shard.count);
  auto* fresh = static_cast<Block*>(map_harness_pages(capacity * sizeof(Block), MAP_POPULATE));
  errno = callers_errno;
  if (fresh == nullptr) return false;
  ++root().moves;
  const std::span<Block> old(shard.blocks, shard.capacity);
  for (const Block& block : old) {
    if (block.eighth_of_address != 0) fresh[place_of({fresh, capacity}, block.eighth_of_address)] = block;
  }
  shard.blocks = fresh;
  shard.capacity = capacity;
  if (!old.empty()) ::syscall(SYS_munmap, old.data(), old.size_bytes());
  --root().moves;
  return true;
}

// Those after it move up, so that no search stops short of them.
void close_gap(Shard& shard, std::uint32_t gap) {
  const auto steps_from = [&](std::uint32_t from, std::uint32_t to) {
    return to >= from ? to - from : to + shard.capacity - from;
  };
  for (std::uint32_t next = gap;;) {
    if (++next == shard.capacity) next = 0;
    const Block& block = shard.blocks[next];
    if (block.eighth_of_address == 0) break;
    if (steps_from(home_of(hash_of(block.eighth_of_address), shard.capacity), next) < steps_from(gap, next))
      continue;
    shard.blocks[gap] = block;
    gap = next;
  }
  shard.blocks[gap] = {};
}

}  // namespace

void enter_block(const void* address, std::size_t size, std::uint32_t stack) {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  const Duration age = root().self != nullptr
                           ? std::chrono::seconds(now.tv_sec) + Duration(now.tv_nsec) - root().start
                           : Duration{};
  put_back({reinterpret_cast<std::uintptr_t>(address) / 8, ticks_in(age), size, stack});
}

void note_hole(const Block& block) {
  if (root().fixed == nullptr) return;
  const HoleMaker maker{static_cast<std::uint32_t>(block.stack),
                        static_cast<std::uint32_t>(std::bit_width(block.size))};
  for (std::uintptr_t page = block.begin() / 4096 * 4096; page < block.end(); page += 4096) {
    HoleMaker& known = root().fixed->hole_makers[FixedTables::hole_place(page)];
    if (known.size_bits <= maker.size_bits && known.stack != maker.stack) known = maker;
  }
}

void widen_block(const void* address, std::size_t size) {
  const std::uint64_t eighth_of_address = reinterpret_cast<std::uintptr_t>(address) / 8;
  Shard& shard = shard_of(hash_of(eighth_of_address));
  const std::lock_guard guard(shard.lock);
  if (shard.count == 0) return;
  Block& block = shard.blocks[place_of({shard.blocks, shard.capacity}, eighth_of_address)];
  if (block.eighth_of_address != 0 && size > block.size) block.size = size;
}

void put_back(const Block& block) {
  Shard& shard = shard_of(hash_of(block.eighth_of_address));
  const std::lock_guard guard(shard.lock);
  if (is_too_full(shard) && !resize(shard)) {
    root().is_incomplete = true;
    return;
  }
  // One may be there already, if it was freed unseen.
  Block& place = shard.blocks[place_of({shard.blocks, shard.capacity}, block.eighth_of_address)];
  shard.count += place.eighth_of_address == 0 ? 1 : 0;
  place = block;
}

std::optional<Block> take_out(const void* address) {
  const std::uint64_t eighth_of_address = reinterpret_cast<std::uintptr_t>(address) / 8;
  Shard& shard = shard_of(hash_of(eighth_of_address));
  const std::lock_guard guard(shard.lock);
  if (shard.count == 0) return std::nullopt;
  const std::uint32_t place = place_of({shard.blocks, shard.capacity}, eighth_of_address);
  const Block block = shard.blocks[place];
  if (block.eighth_of_address == 0) return std::nullopt;
  close_gap(shard, place);
  --shard.count;
  if (is_too_empty(shard)) resize(shard);
  return block;
}

}  // namespace heapsoak::census
