#pragma once

namespace heapsoak::probe {

// In the flags of mallocx and its kin.
inline constexpr int jemalloc_alignment_bits = 0x3F;
inline constexpr int jemalloc_zero_flag = 0x40;

// A program that links jemalloc still finds mallocx and its kin when another allocator serves malloc, and
// would crash by handing one allocator the other's blocks. This leads them all to the one that serves malloc.
// False if there is none, or if it has handed out blocks already.
bool mend_displaced_jemalloc();

}  // namespace heapsoak::probe
