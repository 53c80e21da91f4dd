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
    if (cell.address != 0) [[unlikely]]
      move_out(cell);
    cell.address = address;
    cell.size = block.size;
    cell.slot = static_cast<std::uint32_t>(block.slot);
  }

  std::optional<Block> remove(std::uint64_t address) {
    Cell& cell = cell_of(address);
    if (cell.address != address) return cell.moved_out == 0 ? std::nullopt : remove_older(address);
    cell.address = 0;
    return Block{cell.slot, cell.size};
  }

  void prefetch(std::uint64_t address) const { __builtin_prefetch(&cell_of(address), 1); }

  // In the order of their slots.
  std::vector<Block> remove_all();

 private:
  struct Cell {
    std::uint64_t address;
    std::uint64_t size;
    std::uint32_t slot;
    std::uint32_t moved_out;  // blocks of this cell that are in `older_`
  };
  static constexpr std::size_t cell_count = std::size_t{1} << 15;

  // Neighbours get neighbouring cells, and each further MiB starts at another.
  Cell& cell_of(std::uint64_t address) const {
    return cells_.get()[((address >> 5) + ((address >> 20) * 0x9E3779B97F4A7C15 >> 49)) % cell_count];
  }
  void move_out(Cell& cell);
  std::optional<Block> remove_older(std::uint64_t address);

  // From calloc, so that a short process touches few of the pages.
  std::unique_ptr<Cell, void (*)(void*)> cells_;
  AddressMap<Block> older_;
};

}  // namespace heapsoak::trace
