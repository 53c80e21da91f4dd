// Holds things other than heap blocks, a hundred ticks a second. Usage: holdings WHAT [fixed]
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { page = 4096, chunk = 16 * page, large = 128 << 20 };

static bool is_fixed;

static char* map(size_t size, int flags, int file) {
  char* memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, file, 0);
  if (memory == MAP_FAILED) abort();
  return memory;
}

// When fixed, it is a pool that is full after half a second.
static void sockets(size_t tick) {
  const int busy = open("/dev/null", O_RDONLY);
  if (!is_fixed || tick < 50) socket(AF_UNIX, SOCK_STREAM, 0);
  close(busy);
}

static __attribute__((noinline)) void map_scratch(void) {
  munmap(memset(map((size_t)4 * chunk, MAP_PRIVATE | MAP_ANONYMOUS, -1), 1, chunk), (size_t)4 * chunk);
}

static void anonymous(size_t tick) {
  (void)tick;
  map_scratch();
  if (!is_fixed) *(volatile char*)memset(map(chunk, MAP_PRIVATE | MAP_ANONYMOUS, -1), 1, chunk) = 2;
}

static void memfd(size_t tick) {
  static int file;
  if (tick == 0) file = memfd_create("frames", 0);
  if (posix_fallocate(file, is_fixed ? 0 : (off_t)(tick * chunk), chunk) != 0) abort();
}

static void* touch_stack(void* unused) {
  volatile char frame[3 * page];
  for (size_t at = 0; at < sizeof frame; at += page / 2) frame[at] = 1;
  return unused;
}

static void unjoined(size_t tick) {
  pthread_t thread;
  if (tick > 5000 || pthread_create(&thread, NULL, touch_stack, NULL) != 0) abort();
  if (is_fixed) pthread_join(thread, NULL);
}

static void coroutines(size_t tick) {
  (void)tick;
  char* stack = map(17 * page, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  mprotect(stack, page, PROT_NONE);
  memset(stack + page, 1, 16 * page);
  if (is_fixed) munmap(stack, 17 * page);
}

static void zombies(size_t tick) {
  if (tick % 5 == 0 && fork() == 0) _exit(0);
  while (is_fixed && waitpid(-1, NULL, WNOHANG) > 0) continue;
}

static void segment(size_t tick) {
  static char* memory;
  if (tick == 0) memory = map(large, MAP_SHARED | MAP_ANONYMOUS, -1);
  memset(memory + tick * chunk % large, 1, chunk);
}

static void file(size_t tick) {
  static volatile char* memory;
  if (tick == 0) {
    const int descriptor = open("database", O_RDWR | O_CREAT, 0600);
    if (ftruncate(descriptor, large) != 0) abort();
    memory = map(large, MAP_PRIVATE, descriptor);
  }
  for (size_t at = 0; at < chunk; at += page) (void)memory[(tick * chunk + at) % large];
}

static void copies(size_t tick) {
  static char* memory;
  if (tick == 0) {
    memory = memset(map(large, MAP_PRIVATE | MAP_ANONYMOUS, -1), 1, large);
    if (fork() != 0) _exit(wait(NULL) < 0);
  }
  if (!is_fixed) memset(memory + tick * chunk % large, 2, chunk);
}

// Random keys fill it ever more slowly: 63% of it in two seconds.
static void cache(size_t tick) {
  enum { slots = 20000 };
  static void* entries[slots];
  static unsigned seed;
  if (tick == 0) seed = 1;
  for (int lookup = 0; lookup < slots / 200; ++lookup) {
    void** entry = &entries[rand_r(&seed) % slots];
    if (*entry == NULL) *entry = memset(malloc(1000), 1, 1000);
  }
}

static void leak_beside_cache(size_t tick) {
  static void* volatile lost;
  cache(tick);
  lost = malloc(1500);
  (void)lost;
}

static void blocks(size_t tick) {
  static void* volatile lost;
  (void)tick;
  lost = memset(malloc(chunk), 1, chunk);
  (void)lost;
}

static void many_mappings(size_t tick) {
  enum { count = 60000 };
  if (tick == 0) {
    char* memory = map((size_t)count * page, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    for (size_t index = 0; index < count; index += 2) mprotect(memory + index * page, page, PROT_READ);
  }
  blocks(tick);
}

// 48 MiB are freed below a block that stays.
static void waste(size_t tick) {
  enum { count = 48 << 10 };
  static void* rows[count];
  if (tick > 0) return free(malloc(chunk));
  for (size_t index = 0; index < count; ++index) rows[index] = memset(malloc(1024), 1, 1024);
  for (size_t index = 0; index + 1 < count; ++index) free(rows[index]);
}

// By the clock, so that a busy machine bends no curve.
static void wait_for_next_tick(struct timespec* due) {
  due->tv_nsec = (due->tv_nsec + 10000000) % 1000000000;
  if (due->tv_nsec < 10000000) ++due->tv_sec;
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, due, NULL);
}

int main(int count, char** arguments) {
  const struct {
    const char* name;
    void (*run)(size_t tick);
  } ways[] = {{"sockets", sockets},
              {"memfd", memfd},
              {"unjoined", unjoined},
              {"coroutines", coroutines},
              {"zombies", zombies},
              {"segment", segment},
              {"file", file},
              {"copies", copies},
              {"cache", cache},
              {"blocks", blocks},
              {"many_mappings", many_mappings},
              {"waste", waste},
              {"anonymous", anonymous},
              {"leak_beside_cache", leak_beside_cache}};
  is_fixed = count > 2;
  struct timespec due;
  clock_gettime(CLOCK_MONOTONIC, &due);
  for (size_t way = 0; count > 1 && way < sizeof ways / sizeof *ways; ++way) {
    for (size_t tick = 0; strcmp(ways[way].name, arguments[1]) == 0; ++tick) {
      ways[way].run(tick);
      wait_for_next_tick(&due);
    }
  }
  return 2;
}
