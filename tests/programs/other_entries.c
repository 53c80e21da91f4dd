// other_entries HOW [PLUGIN] allocates and frees 1,000 blocks of 256 bytes in each of 100 rounds, or without
// end, and keeps none. HOW names the way by which it frees them, or allocates them too.

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// As libraries take them: only if they are there.
void sdallocx(void* block, size_t size, int flags) __attribute__((weak));
void free_sized(void* block, size_t size) __attribute__((weak));

int main(int count, char** words) {
  if (count < 2) return 2;
  const char* how = words[1];
  if (strcmp(how, "exports") == 0) return printf("sdallocx %d free_sized %d\n", !!sdallocx, !!free_sized) < 0;
  void* library = count > 2 ? dlopen(words[2], RTLD_NOW | RTLD_DEEPBIND) : RTLD_DEFAULT;
  void* (*allocate)(size_t, int) = dlsym(library, getenv("ALLOCATE") != NULL ? getenv("ALLOCATE") : "malloc");
  void (*release)(void*, size_t, int) = dlsym(library, how);
  if (strcmp(how, "weak") == 0) release = sdallocx;
  if (allocate == NULL || release == NULL) return 3;
  const size_t size = strcmp(how, "dallocx") == 0 ? 0 : 256;
  for (int round = 0; round < 100 || getenv("ENDLESS") != NULL; ++round, usleep(2000)) {
    for (int made = 0; made < 1000; ++made) release(memset(allocate(256, 0), 1, 256), size, 0);
  }
  return 0;
}
