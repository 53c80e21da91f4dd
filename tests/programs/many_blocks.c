// Usage: many_blocks COUNT. It makes so many live blocks, and exits.
#include <stdlib.h>

static void** volatile blocks;

int main(int count, char** arguments) {
  const size_t live = count > 1 ? strtoul(arguments[1], NULL, 10) : 1;
  blocks = malloc(live * sizeof *blocks);
  for (size_t index = 0; index < live; ++index) blocks[index] = malloc(24);
  return 0;
}
