/* A user's allocator that hands requests to glibc. It aborts if a block of 7001 bytes is freed by the thread
 * that allocated it, a block of 7002 bytes by any other, or one of 70003 with a page untouched. It never
 * reuses a block of 7004 bytes. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void* __libc_malloc(size_t size);
void __libc_free(void* block);

enum { page = 4096 };

struct header {
  size_t size;
  long thread;
};

void* malloc(size_t size) {
  struct header* header = __libc_malloc(sizeof *header + size);
  if (header == NULL) return NULL;
  *header = (struct header){size, gettid()};
  return memset(header + 1, 0, size);
}

static int has_untouched_page(const char* block, size_t size) {
  static const char zeros[page];
  for (size_t at = 0; at + page <= size; at += page) {
    if (memcmp(block + at, zeros, page) == 0) return 1;
  }
  return 0;
}

void free(void* block) {
  if (block == NULL) return;
  struct header* header = (struct header*)block - 1;
  if (header->size == (header->thread == gettid() ? 7001U : 7002U)) abort();
  if (header->size == 70003 && has_untouched_page(block, header->size)) abort();
  if (header->size != 7004) __libc_free(header);
}

void* calloc(size_t count, size_t size) { return malloc(count * size); }

void* realloc(void* old, size_t size) {
  void* block = malloc(size);
  if (old == NULL || block == NULL) return block;
  const size_t old_size = ((struct header*)old - 1)->size;
  memcpy(block, old, old_size < size ? old_size : size);
  free(old);
  return block;
}
