/* Adds the first two numbers of its input. */
#include "small.h"

int heapsoak_call(void* state, const uint8_t* data, size_t size) {
  (void)state;
  int32_t numbers[2] = {0, 0};
  if (size >= sizeof numbers) __builtin_memcpy(numbers, data, sizeof numbers);
  KEEP((int64_t)numbers[0] + numbers[1]);
  return 0;
}
