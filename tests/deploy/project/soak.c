#include <heapsoak/workload.h>

int decode(size_t size);

int heapsoak_call(void* state, const uint8_t* data, size_t size) {
  (void)state, (void)data;
  return decode(size);
}
