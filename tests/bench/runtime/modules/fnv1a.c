/* Hashes its input. */
#include "small.h"

int heapsoak_call(void* state, const uint8_t* data, size_t size) {
  (void)state;
  uint64_t hash = 0xCBF29CE484222325;
  for (size_t i = 0; i < size; ++i) hash = (hash ^ data[i]) * 0x100000001B3;
  KEEP(hash);
  return 0;
}
