// Purges the allocator now and then from a thread of its own, as `tune` may advise a program to do.
#include <dlfcn.h>
#include <pthread.h>

#include <csignal>
#include <cstdlib>

#include "allocators/known_allocator.hpp"
#include "probe/preloads.hpp"

namespace {

void (*purge)() = nullptr;
timespec interval{};

[[noreturn]] void* purge_for_ever(void*) {
  while (true) {
    ::nanosleep(&interval, nullptr);
    purge();
  }
}

// It must take none of the program's signals.
void start_thread() {
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  if (pthread_t thread{}; ::pthread_create(&thread, nullptr, purge_for_ever, nullptr) == 0)
    ::pthread_detach(thread);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

[[gnu::constructor]] void start_purging() {
  constexpr long long second = 1'000'000'000;
  const char* asked = std::getenv(heapsoak::purge_variable);
  const auto allocator = heapsoak::ServingAllocator::behind(::dlsym(RTLD_DEFAULT, "malloc"));
  if (asked == nullptr || !allocator || allocator->adapter == nullptr) return;
  purge = allocator->adapter->purge;
  interval = {std::atoll(asked) / second, std::atoll(asked) % second};
  start_thread();
  ::pthread_atfork(nullptr, nullptr, start_thread);
}

}  // namespace
