#pragma once

#include <array>
#include <cstddef>

#include "base/clock.hpp"

// Samples blocks by the lines of script that allocate them, for a runtime that has no such profiler, and
// writes their live bytes now and then as a script's profiler would.
namespace heapsoak::probe::site_table {

using Frames = std::array<char, 400>;  // between tabs

// That malloc has given to this thread.
inline constinit thread_local const void* last_block = nullptr;

// False unless `explain` has asked for a profile.
bool open();
Duration interval();

void note(const void* block, std::size_t size, void (*write_frames)(Frames&));
void forget(const void* block);

}  // namespace heapsoak::probe::site_table
