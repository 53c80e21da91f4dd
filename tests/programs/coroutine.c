// Leaks on a coroutine's stack of 2 KiB, below which lies a guard page.

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

static ucontext_t scheduler;
static ucontext_t coroutine;
static void* volatile kept;

__attribute__((noinline)) static void leak_in_coroutine(void) { kept = memset(malloc(2000), 1, 2000); }

static void run_coroutine(void) {
  for (;; swapcontext(&coroutine, &scheduler)) {
    for (int made = 0; made < 100; ++made) free(malloc(64));
    leak_in_coroutine();
  }
}

int main(void) {
  const size_t page = (size_t)getpagesize();
  char* pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages, page, PROT_NONE);
  // The loader binds a function at its first call, which takes more stack than there is.
  free(malloc(64));
  leak_in_coroutine();
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = pages + page, .ss_size = 2048};
  makecontext(&coroutine, run_coroutine, 0);
  for (;; usleep(1000)) swapcontext(&scheduler, &coroutine);
}
