#pragma once

namespace heapsoak::probe {

// A program that links jemalloc still finds its sdallocx when another allocator serves malloc, and would
// crash by freeing that one's blocks there. This leads them to `free`, until the program takes a block from
// jemalloc itself.
void mend_displaced_jemalloc();

}  // namespace heapsoak::probe
