#pragma once

#include <optional>

#include "probe/census_layout.hpp"

namespace heapsoak::census {

// The live blocks of this process. The caller must be aside.

void enter_block(const void* address, std::size_t size, std::uint32_t stack);
void widen_block(const void* address, std::size_t size);
// For one that was taken out, and stays after all.
void put_back(const Block& block);
// Call it before the block is freed, since another thread may then get its address.
std::optional<Block> take_out(const void* address);
// Notes who has freed its pages.
void note_hole(const Block& block);

}  // namespace heapsoak::census
