#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

namespace heapsoak {

// What one sampled block stands for.
struct SampledBlock {
  std::int64_t bytes : 48 = 0;
  std::uint64_t stack : 16 = 0;
  float variance = 0;  // of `bytes` as an estimate; 0 for a block so large that it is always sampled
  float blocks = 1;
};

// The sampled blocks that are still live, by address, in fixed memory that is valid when zeroed.
// `holds` needs no lock; everything else needs the same one.
class SampledBlocks {
 public:
  static constexpr std::size_t set_count = 8192;
  static constexpr std::size_t ways = 8;

  struct Entry {
    std::uintptr_t address = 0;
    SampledBlock block;
  };

  bool holds(std::uintptr_t address) const { return find(address, address).has_value(); }

  std::optional<SampledBlock> take(std::uintptr_t address) {
    const std::optional<std::size_t> slot = find(address, address);
    if (!slot) return std::nullopt;
    addresses_[*slot].store(0, std::memory_order_relaxed);
    return blocks_[*slot];
  }

  // False if there is no room for this address.
  bool put(const Entry& entry) {
    const std::optional<std::size_t> slot = find(entry.address, 0);
    if (!slot) return false;
    blocks_[*slot] = entry.block;
    addresses_[*slot].store(entry.address, std::memory_order_relaxed);
    return true;
  }

  // The lightest of the blocks that leave no room for `address`.
  Entry lightest_rival(std::uintptr_t address) const {
    std::size_t lightest = first_slot(address);
    for (std::size_t slot = lightest + 1; slot < first_slot(address) + ways; ++slot) {
      if (blocks_[slot].bytes < blocks_[lightest].bytes) lightest = slot;
    }
    return {addresses_[lightest].load(std::memory_order_relaxed), blocks_[lightest]};
  }

  // One entry that stands for both. Each has the chance of its share, so every stack's expected bytes stay
  // as they were.
  static Entry merged(const Entry& first, const Entry& second, std::uint64_t random) {
    const std::int64_t bytes = first.block.bytes + second.block.bytes;
    Entry kept = static_cast<std::int64_t>(random % bytes) < first.block.bytes ? first : second;
    kept.block.blocks *= static_cast<float>(bytes) / static_cast<float>(kept.block.bytes);
    kept.block.bytes = bytes;
    kept.block.variance = static_cast<float>(bytes) * static_cast<float>(bytes);
    return kept;
  }

 private:
  static std::size_t first_slot(std::uintptr_t address) {
    return (address * 0x9E3779B97F4A7C15 >> 40) % set_count * ways;
  }

  std::optional<std::size_t> find(std::uintptr_t set_of, std::uintptr_t wanted) const {
    for (std::size_t slot = first_slot(set_of); slot < first_slot(set_of) + ways; ++slot) {
      if (addresses_[slot].load(std::memory_order_relaxed) == wanted) return slot;
    }
    return std::nullopt;
  }

  alignas(64) std::array<std::atomic<std::uintptr_t>, set_count * ways> addresses_;
  std::array<SampledBlock, set_count * ways> blocks_;
};

}  // namespace heapsoak
