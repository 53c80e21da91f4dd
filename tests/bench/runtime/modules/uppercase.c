/* Copies its input in capitals. */
#include "small.h"

int heapsoak_call(void* state, const uint8_t* data, size_t size) {
  (void)state;
  uint8_t output[most_input_bytes];
  for (size_t i = 0; i < size; ++i) output[i] = data[i] >= 'a' && data[i] <= 'z' ? data[i] - 32 : data[i];
  KEEP(size > 0 ? output[data[0] % size] : 0);
  return 0;
}
