#pragma once

#include <cstddef>
#include <optional>

// The sizes of a built-in allocator's blocks, which it may have no function left to tell. All blocks that
// start in one page are of about one size, so a block that goes counts as the mean of its page, and the sum
// stays right.
namespace heapsoak::probe::page_sizes {

// False if there is no room for its table.
bool set_up();
// Gives the size by which it is counted.
std::size_t enter(const void* block, std::size_t requested);
// Nothing for a block that was never entered.
std::optional<std::size_t> take_out(const void* block);

}  // namespace heapsoak::probe::page_sizes
