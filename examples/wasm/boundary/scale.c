/* Scales records of numbers: so little work that crossing the boundary can cost more. */
#include <stddef.h>
#include <stdlib.h>

#define EXPORT(name) __attribute__((export_name(name)))

/* Writes each of `count` numbers, scaled, to `out`. */
EXPORT("scale") void scale(const float* in, float* out, size_t count, float factor) {
  for (size_t i = 0; i < count; ++i) out[i] = in[i] * factor;
}

/* The same signature, and no work. */
EXPORT("empty") void empty(const float* in, float* out, size_t count, float factor) {
  (void)in, (void)out, (void)count, (void)factor;
}

EXPORT("allocate") void* allocate(size_t size) { return malloc(size); }
EXPORT("release") void release(void* block) { free(block); }
