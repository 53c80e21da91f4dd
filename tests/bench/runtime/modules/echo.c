/* Copies its input. */
#include "small.h"

int heapsoak_call(void* state, const uint8_t* data, size_t size) {
  (void)state;
  uint8_t output[most_input_bytes];
  memcpy(output, data, size);
  KEEP(size > 0 ? output[data[0] % size] : 0);
  return 0;
}
