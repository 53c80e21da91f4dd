// behaviours NAME does one thing that a watcher must get right.

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const size_t mib = 1 << 20;
static void* volatile kept;

static void* touched(size_t bytes) { return memset(malloc(bytes), 1, bytes); }

static void idle(void) {
  for (;;) {
    free(touched(100));
    usleep(1000);
  }
}

static void leak(void) {
  for (;;) {
    kept = touched(8000);
    usleep(1000);
  }
}

static void map_forever(void) {
  for (;;) {
    memset(mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 8192);
    free(touched(100));
    usleep(1000);
  }
}

// Pins each freed block between small survivors, and never asks for its size again.
static void fragment(void) {
  for (size_t size = 8000;; size += 32) {
    void* block = touched(size);
    kept = touched(size / 200);
    free(block);
    usleep(2000);
  }
}

static void run_away(void) {
  for (;;) kept = touched(mib);
}

static void spike(void) {
  usleep(100000);
  free(touched(100 * mib));
  idle();
}

static void share_with_three_children(void) {
  kept = touched(64 * mib);
  for (int child = 0; child < 3; ++child) {
    if (fork() == 0) break;
  }
  idle();
}

static void* churn(void* unused) {
  for (size_t size = 1;; size = size * 7 % 300007) free(malloc(size));
  return unused;
}

// Forks while other threads are inside the allocator and the probe.
static void fork_among_threads(void) {
  pthread_t thread;
  for (int started = 0; started < 2; ++started) pthread_create(&thread, NULL, churn, NULL);
  for (int forks = 0; forks < 100; ++forks) {
    if (fork() == 0) {
      for (size_t size = 1; size < 4 * mib; size *= 2) free(malloc(size));
      _exit(0);
    }
    int status = 1;
    if (wait(&status) < 0 || status != 0) exit(1);
  }
}

static void* keep_idling(void* unused) {
  kept = touched(32 * mib);
  idle();
  return unused;
}

static void end_first_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, keep_idling, NULL);
  pthread_exit(NULL);
}

// Leaves a process in a session of its own that ignores SIGTERM, and writes its id to the file "orphan".
static void leave_orphan(void) {
  if (fork() == 0) {
    setsid();
    signal(SIGTERM, SIG_IGN);
    const pid_t orphan = fork();
    if (orphan == 0) idle();
    FILE* file = fopen("orphan", "a");
    fprintf(file, "%d\n", orphan);
    _exit(fclose(file));
  }
  wait(NULL);
}

static void leave_orphan_and_idle(void) {
  leave_orphan();
  idle();
}

static void print_blocks(void) {
  for (size_t size = 1; size < 100000; size = size * 3 + 1) {
    const uintptr_t aligned = (uintptr_t)memalign(256, size) | (uintptr_t)aligned_alloc(256, 256 * size);
    printf("%zu %zu %d\n", malloc_usable_size(malloc(size)), malloc_usable_size(calloc(1, size)),
           aligned % 256 == 0);
  }
}

// The library whose malloc_usable_size answers, which the probe does not replace.
static void print_allocator(void) {
  Dl_info info = {0};
  dladdr(dlsym(RTLD_DEFAULT, "malloc_usable_size"), &info);
  printf("allocator %s\n", info.dli_fname);
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*run)(void);
  } behaviours[] = {{"idle", idle},
                    {"leak", leak},
                    {"map", map_forever},
                    {"fragment", fragment},
                    {"run_away", run_away},
                    {"spike", spike},
                    {"share", share_with_three_children},
                    {"fork_among_threads", fork_among_threads},
                    {"end_first_thread", end_first_thread},
                    {"leave_orphan", leave_orphan},
                    {"leave_orphan_and_idle", leave_orphan_and_idle},
                    {"print_blocks", print_blocks},
                    {"print_allocator", print_allocator}};
  for (size_t index = 0; argc > 1 && index < sizeof behaviours / sizeof *behaviours; ++index) {
    if (strcmp(argv[1], behaviours[index].name) != 0) continue;
    behaviours[index].run();
    return 0;
  }
  return 2;
}
