// To preload into Ruby. It lingers until it has been looked at, and then naps whenever it makes a lock, so
// that its agent gets a turn at every step of the start.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

void ruby_init(void) {
  void (*next)(void) = dlsym(RTLD_NEXT, "ruby_init");
  sleep(1);
  next();
}

int pthread_mutex_init(pthread_mutex_t* mutex, const pthread_mutexattr_t* attributes) {
  int (*next)(pthread_mutex_t*, const pthread_mutexattr_t*) = dlsym(RTLD_NEXT, "pthread_mutex_init");
  usleep(1);
  return next(mutex, attributes);
}
