/* The module of the stored runs. It leaks a block in each call that has no input. */
#include <stdint.h>
#include <stdlib.h>

int heapsoak_call(void* state, const uint8_t* data, size_t size) {
  (void)state;
  (void)data;
  void* block = malloc(100);
  if (size > 0) free(block);
  return 0;
}
