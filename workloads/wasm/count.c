/* Makes a C or C++ module a counting build. Compile it in, and link with the flags in count.flags, which
 * send every call of the allocator here. It changes no size or alignment. `new` and `delete` call these. */
#include <malloc.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { size_classes = 29 };

/* heapsoak reads this as it lies in memory. */
static struct {
  uint64_t allocations;
  uint64_t frees;
  uint64_t requested_bytes;
  uint64_t live_bytes;
  uint64_t peak_live_bytes;
  uint64_t sizes[size_classes]; /* up to 8 bytes, up to 16, and so on; the last has no limit */
} counts;

__attribute__((export_name("heapsoak_counts"))) void* heapsoak_counts(void) { return &counts; }

static void* allocated(void* block, size_t size) {
  if (block == NULL) return NULL;
  const int size_class = size <= 8 ? 0 : 61 - __builtin_clzll(size - 1);
  ++counts.sizes[size_class < size_classes ? size_class : size_classes - 1];
  ++counts.allocations;
  counts.requested_bytes += size;
  counts.live_bytes += malloc_usable_size(block);
  if (counts.live_bytes > counts.peak_live_bytes) counts.peak_live_bytes = counts.live_bytes;
  return block;
}

static void freed(size_t usable_size) {
  ++counts.frees;
  counts.live_bytes -= usable_size;
}

void* __real_malloc(size_t size);
void* __real_calloc(size_t count, size_t size);
void* __real_realloc(void* block, size_t size);
void* __real_aligned_alloc(size_t alignment, size_t size);
int __real_posix_memalign(void** block, size_t alignment, size_t size);
void __real_free(void* block);

void* __wrap_malloc(size_t size) { return allocated(__real_malloc(size), size); }
void* __wrap_calloc(size_t count, size_t size) { return allocated(__real_calloc(count, size), count * size); }

void* __wrap_aligned_alloc(size_t alignment, size_t size) {
  return allocated(__real_aligned_alloc(alignment, size), size);
}

/* wasi-libc has no memalign to pass this on to. */
void* __wrap_memalign(size_t alignment, size_t size) {
  void* block = NULL;
  __real_posix_memalign(&block, alignment < sizeof(void*) ? sizeof(void*) : alignment, size);
  return allocated(block, size);
}

int __wrap_posix_memalign(void** block, size_t alignment, size_t size) {
  const int error = __real_posix_memalign(block, alignment, size);
  if (error == 0) allocated(*block, size);
  return error;
}

void* __wrap_realloc(void* block, size_t size) {
  const size_t old_size = block != NULL ? malloc_usable_size(block) : 0;
  void* moved = __real_realloc(block, size);
  if (block != NULL && (moved != NULL || size == 0)) freed(old_size);
  return allocated(moved, size);
}

void __wrap_free(void* block) {
  if (block != NULL) freed(malloc_usable_size(block));
  __real_free(block);
}

/* Other names by which the C libraries call their own allocator. */
void* __wrap___libc_malloc(size_t size) { return __wrap_malloc(size); }
void* __wrap___libc_calloc(size_t count, size_t size) { return __wrap_calloc(count, size); }
void __wrap___libc_free(void* block) { __wrap_free(block); }

#ifdef __cplusplus
}
#endif
