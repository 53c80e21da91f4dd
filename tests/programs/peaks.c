// Programs whose worst moment differs from their usual one. Usage: peaks HOW [FILE]
//   late MS    holds 48 MiB of small blocks, and frees them after MS milliseconds beneath one that stays
//   phases     frees 48 MiB of 64 KiB buffers between small blocks, and then maps 48 MiB for a moment
//   file FILE  writes 48 MiB to a file, and closes it
//   limited    takes 96 MiB more if its cgroup has a limit, as a runtime that sizes its heap might
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { all = 48 << 20 };

static void* blocks[all / 1000];
static void* volatile survivors[all / 1000];

static void* touched(size_t size) { return memset(malloc(size), 1, size); }

static void free_late(int milliseconds) {
  for (size_t index = 0; index < all / 1000; ++index) blocks[index] = touched(1000);
  survivors[0] = touched(2000);
  usleep(1000 * milliseconds);
  for (size_t index = 0; index < all / 1000; ++index) free(blocks[index]);
}

static void pass_through_phases(void) {
  for (size_t index = 0; index < all >> 16; ++index) {
    blocks[index] = touched(64 << 10);
    survivors[index] = touched(200);
  }
  for (size_t index = 0; index < all >> 16; ++index) free(blocks[index]);
  free(touched(all));
}

static void write_file(const char* path) {
  static char page[1 << 16];
  const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  for (size_t written = 0; written < all; written += sizeof page) {
    if (write(file, page, sizeof page) < 0) abort();
  }
  close(file);
}

static int has_limit(void) {
  return system(
             "d=$(sed -n 's/^[^/]*\\(memory\\|:\\):\\(.*heapsoak-trial.*\\)/\\2/p' /proc/self/cgroup); [ -n \"$d\" ] &&"
             "grep -qsx '[0-9]\\{1,9\\}' /sys/fs/cgroup$d/memory.max /sys/fs/cgroup/memory$d/memory.limit_in_bytes") ==
         0;
}

int main(int count, char** arguments) {
  const char* how = count > 1 ? arguments[1] : "";
  if (strcmp(how, "late") == 0) free_late(atoi(arguments[2]));
  if (strcmp(how, "phases") == 0) pass_through_phases();
  if (strcmp(how, "file") == 0) write_file(arguments[2]);
  if (strcmp(how, "limited") == 0 && has_limit()) survivors[0] = touched(2 * all);
  while (1) {
    free(touched(100));
    usleep(2000);
  }
}
