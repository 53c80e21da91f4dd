#include "trace/live_blocks.hpp"

#include <algorithm>
#include <span>

namespace heapsoak::trace {

void LiveBlocks::add_older(std::uint64_t address, Block block) {
  older_.emplace(address, block);
  if (Cell& cell = cell_of(address); cell.older != countless) ++cell.older;
}

std::optional<Block> LiveBlocks::remove_older(std::uint64_t address) {
  const auto found = older_.find(address);
  if (found == older_.end()) return std::nullopt;
  const Block block = found->second;
  // Erasing by an iterator would search for the next entry.
  older_.erase(address);
  if (Cell& cell = cell_of(address); cell.older != countless) --cell.older;
  return block;
}

std::vector<Block> LiveBlocks::remove_all() {
  std::vector<Block> blocks;
  blocks.reserve(older_.size());
  for (const auto& [address, block] : older_) blocks.push_back(block);
  for (const Cell& cell : std::span(cells_.get(), cell_count)) {
    if (cell.address != 0) blocks.push_back({cell.slot, cell.size});
  }
  *this = {};
  std::ranges::sort(blocks, {}, &Block::slot);
  return blocks;
}

}  // namespace heapsoak::trace
