#include <stdlib.h>

#ifndef ALLOCATIONS
#define ALLOCATIONS 3
#endif

int decode(size_t size) {
  for (int made = 0; made < ALLOCATIONS; ++made) free(malloc(size + 1));
  return 0;
}
