/* A program, and a module, for histories to be made of. Each commit gives its constants other values. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void* remembered;
static volatile unsigned long total;

__attribute__((noinline)) static void remember(long bytes) {
  if (bytes == 0) return;
  void** block = malloc((size_t)bytes);
  memset(block, 1, (size_t)bytes);
  *block = remembered;
  remembered = block;
}

static void* wait_for_ever(void* unused) {
  pause();
  return unused;
}

__attribute__((noinline)) static void take_order(long number) {
  const long order_bytes = 0;
  remember(order_bytes);

  const long receipts_left_open = 0;
  if (number % 50 < receipts_left_open) open("/dev/null", O_RDONLY);

  const long clerks_left_waiting = 0;
  pthread_t clerk;
  if (number % 50 < clerks_left_waiting) pthread_create(&clerk, NULL, wait_for_ever, NULL);

  const long scraps = 2;
  for (long left = scraps; left > 0; --left) free(malloc(24));

  const long sums = 2000;
  for (long left = sums; left > 0; --left) total = total * 3 + 1;
}

__attribute__((noinline)) static void audit(long number) {
  const long audit_bytes = 0;
  remember(audit_bytes);

  const long crashes_at = -1;
  if (number == crashes_at) raise(SIGSEGV);
}

__attribute__((noinline)) static void stock_up(void) {
  const long stock_megabytes = 1;
  remember(stock_megabytes << 20);
}

int heapsoak_call(void* state, const uint8_t* data, size_t size) {
  static long number;
  (void)state, (void)data, (void)size;
  if (number == 0) stock_up();
  take_order(number);
  audit(number++);
  return 0;
}

int main(void) {
  const long fails_to_start = 0;
  if (fails_to_start) return 1;
  const long hangs = 0;
  if (hangs) pause();
  for (;; usleep(2000)) heapsoak_call(NULL, NULL, 0);
}
