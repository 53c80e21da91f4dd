/* What the benchmark's four modules share. Each builds natively and as WebAssembly. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { most_input_bytes = 4096 };

/* A store that the compiler must make, and so compute. */
#define KEEP(value)                          \
  volatile __typeof__(value) kept = (value); \
  (void)kept

#ifdef __wasm__
uint8_t* heapsoak_input(size_t size) {
  static uint8_t buffer[most_input_bytes];
  return size <= sizeof buffer ? buffer : NULL;
}
#endif
