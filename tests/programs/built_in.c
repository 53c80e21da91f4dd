// A program with an allocator built in, which never frees.

#include <string.h>
#include <unistd.h>

static _Alignas(16) char heap[256 << 20];
static size_t used;

void* malloc(size_t size) {
  void* block = heap + used;
  used += (size + 15) / 16 * 16;
  return used <= sizeof heap ? block : NULL;
}

void* calloc(size_t count, size_t size) { return malloc(count * size); }
void free(void* block) { (void)block; }

void* realloc(void* old_block, size_t size) {
  void* block = malloc(size);
  return old_block != NULL && block != NULL ? memmove(block, old_block, size) : block;
}

int main(void) {
  for (void* block = NULL; (block = malloc(8000)) != NULL; usleep(1000)) memset(block, 1, 8000);
  return 1;
}
