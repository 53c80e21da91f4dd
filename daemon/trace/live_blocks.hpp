#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <utility>

#include "trace/address_map.hpp"

namespace heapsoak::trace {

struct Block {
  std::uint64_t slot;
  std::uint64_t size;
};

// Blocks by their address, which is never 0. Most die young, so each starts in the one cell that its address
// picks, which takes no search. It moves to a hash table only when a younger one needs that cell.
class LiveBlocks {
 public:
  LiveBlocks() : cells_(static_cast<Cell*>(std::calloc(cell_count, sizeof(Cell))), std::free) {
    if (!cells_) throw std::bad_alloc();
  }

  // The address must hold no block.
  void add(std::uint64_t address, Block block) {
    Cell& cell = cell_of(address);
    if (block.size > most_bytes_in_cell) [[unlikely]]
      return add_older(address, block);
    if (cell.address != 0) [[unlikely]]
      add_older(cell.address, {cell.slot, cell.size});
    cell = {address, static_cast<std::uint32_t>(block.slot), static_cast<std::uint32_t>(block.size),
            cell.older};
  }

  std::optional<Block> remove(std::uint64_t address) {
    Cell& cell = cell_of(address);
    if (cell.address != address) return cell.older == 0 ? std::nullopt : remove_older(address);
    cell.address = 0;
    return Block{cell.slot, cell.size};
  }

  // Unless it is inlined early, GCC takes a function that only prefetches for one with no effect, and drops
  // it.
  [[gnu::always_inline]] void prefetch(std::uint64_t address) const {
    __builtin_prefetch(&cell_of(address), 1);
  }

  // In the order of their slots.
  std::vector<Block> remove_all();

 private:
  static constexpr int cell_bits = 18;
  static constexpr std::size_t cell_count = std::size_t{1} << cell_bits;
  static constexpr std::uint64_t most_bytes_in_cell = (1 << 22) - 1;
  static constexpr std::uint32_t countless = (1 << 10) - 1;

  // Small, since most of the time goes to cache misses.
  struct Cell {
    std::uint64_t address;
    std::uint32_t slot;
    std::uint32_t size : 22;
    std::uint32_t older : 10;  // blocks of this cell that are in `older_`; once `countless`, it stays so
  };

  // Neighbours get neighbouring cells, and each further 64 MiB starts at another.
  Cell& cell_of(std::uint64_t address) const {
    return cells_
        .get()[((address >> 5) + ((address >> 26) * 0x9E3779B97F4A7C15 >> (64 - cell_bits))) % cell_count];
  }
  void add_older(std::uint64_t address, Block block);
  std::optional<Block> remove_older(std::uint64_t address);

  // From calloc, so that a short process touches few of the pages.
  std::unique_ptr<Cell, void (*)(void*)> cells_;
  AddressMap<Block> older_;
};

}  // namespace heapsoak::trace
