// Purges the allocator now and then from a thread of its own. Users preload it where `tune` advises that.
#include <dlfcn.h>
#include <pthread.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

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

// A probe in front of this library only passes the calls on.
std::optional<heapsoak::ServingAllocator> serving_allocator() {
  const void* first = ::dlsym(RTLD_DEFAULT, "malloc");
  const std::optional<heapsoak::Library> library = heapsoak::Library::containing(first);
  const bool is_probe = library && std::strstr(library->path, "libheapsoak-") != nullptr;
  return heapsoak::ServingAllocator::behind(is_probe ? ::dlsym(RTLD_NEXT, "malloc") : first);
}

[[gnu::constructor]] void start_purging() {
  const char* asked = std::getenv(heapsoak::purge_variable);
  if (asked == nullptr) return;
  char* rest = nullptr;
  const double seconds = std::strtod(asked, &rest);
  const auto allocator = serving_allocator();
  const bool is_in_range = seconds >= 0.001 && seconds <= 1e6;
  const char* problem = *rest != '\0' || !is_in_range ? "it must be a number from 0.001 to 1000000"
                        : !allocator || allocator->adapter == nullptr
                            ? "this program's allocator is not known"
                            : nullptr;
  if (problem != nullptr) {
    std::fprintf(stderr, "%s has no effect: %s\n", heapsoak::purge_variable, problem);
    return;
  }
  purge = allocator->adapter->purge;
  interval.tv_sec = static_cast<time_t>(seconds);
  interval.tv_nsec = static_cast<long>((seconds - static_cast<double>(interval.tv_sec)) * 1e9);
  start_thread();
  ::pthread_atfork(nullptr, nullptr, start_thread);
}

}  // namespace
