// jobs HOW [N] holds, gathers or gives back memory as a job or a server would.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { results = 1500 };

static void* touched(size_t bytes) { return memset(malloc(bytes), 1, bytes); }

// A number that a test can change between nights, while the command stays the same.
static long number_in(const char* name) {
  char text[32] = "";
  FILE* file = fopen(name, "r");
  if (file == NULL || fgets(text, sizeof text, file) == NULL) exit(3);
  fclose(file);
  return strtol(text, NULL, 10);
}

// It takes two seconds, and keeps one in `one_in` of its results.
static void gather(int one_in) {
  static void* kept[results];
  for (int made = 0; made < results; ++made, usleep(1250)) kept[made] = touched(8000);
  for (int made = 0; made < results; ++made) {
    if (one_in == 0 || made % one_in != 0) free(kept[made]);
  }
}

static void hold(long megabytes) {
  for (long made = 0; made < megabytes * 256; ++made) touched(4096);
}

// Keeps what each line of its input makes for a third of a second, so its size follows the pace of its load.
static void keep_briefly(const char* pipe) {
  enum { most = 4096 };
  static void* blocks[most];
  static double born[most];
  FILE* lines = fopen(pipe, "r+");
  for (long next = 0, oldest = 0; lines != NULL && fgetc(lines) != EOF; ++next) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    born[next % most] = (double)time.tv_sec + (double)time.tv_nsec / 1e9;
    blocks[next % most] = touched(200000);
    while (born[oldest % most] < born[next % most] - 0.3) free(blocks[oldest++ % most]);
  }
}

int main(int count, char** words) {
  const char* how = count > 1 ? words[1] : "";
  if (strcmp(how, "gather") == 0) gather(count > 2 ? atoi(words[2]) : 0);
  while (strcmp(how, "gather-again") == 0) gather(0);
  if (strncmp(how, "hold", 4) == 0) hold(number_in("megabytes"));
  if (strcmp(how, "hold-and-exit") == 0) usleep(200000);
  for (; strcmp(how, "hold") == 0; usleep(1000)) free(touched(100));
  if (strcmp(how, "keep-briefly") == 0) keep_briefly(words[2]);
  return 0;
}
