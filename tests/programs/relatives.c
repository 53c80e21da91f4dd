// relatives N makes N allocations of 100 bytes in each of ten places where a probe could miss them, and frees
// them. What libc allocates is the same for every N.

#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static long count;
static pthread_key_t key;

static void allocate(void) {
  for (long made = 0; made < count; ++made) free(malloc(100));
}

static int is_first_process(int argc) { return argc == 2; }

// glibc gives constructors the arguments of main.
__attribute__((constructor)) static void before_main(int argc, char** argv) {
  count = strtol(argv[1], NULL, 10);
  if (is_first_process(argc)) allocate();
}

static void at_thread_exit(void* unused) {
  (void)unused;
  allocate();
}

static void* run_thread(void* value) {
  pthread_setspecific(key, value);
  allocate();
  return NULL;
}

static void wait_for(pid_t child) {
  int status = 1;
  if (waitpid(child, &status, 0) != child || status != 0) exit(1);
}

int main(int argc, char** argv) {
  char* again[] = {argv[0], argv[1], "again", NULL};
  char* no_environment[] = {NULL};
  allocate();
  if (!is_first_process(argc)) return 0;

  pthread_t thread;
  pthread_key_create(&key, at_thread_exit);
  pthread_create(&thread, NULL, run_thread, &key);
  pthread_join(thread, NULL);

  pid_t child = fork();
  if (child == 0) {
    allocate();
    _exit(0);
  }
  wait_for(child);

  child = fork();
  if (child == 0) {
    allocate();
    closefrom(3);
    execve(argv[0], again, no_environment);
    _exit(1);
  }
  wait_for(child);

  for (int spawned = 0; spawned < 2; ++spawned) {
    if (posix_spawn(&child, argv[0], NULL, NULL, again, spawned == 0 ? environ : no_environment) != 0)
      return 1;
    wait_for(child);
  }
  return atexit(allocate);
}
