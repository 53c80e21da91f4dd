#pragma once

#include <cstdint>
#include <span>

// Moves the first instructions of a function of x86-64 elsewhere, so that a jump can take their place.
namespace heapsoak::probe {

inline constexpr std::size_t jump_size = 5;
inline constexpr std::size_t most_moved_bytes = 48;

// `into` then does what the function did. It must lie within 2 GiB. False for an instruction that is not
// known.
bool move_start(std::span<const std::uint8_t> function, std::uint8_t* into);

void write_jump(std::uint8_t* at, const void* target);

}  // namespace heapsoak::probe
