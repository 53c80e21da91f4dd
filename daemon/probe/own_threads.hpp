#pragma once

#include <pthread.h>

#include "probe/counting/counter.hpp"

// Threads that the harness starts between calls. What the loader allocates for them is not the workload's.
namespace heapsoak {

// Null in a process that is not counted.
inline constinit const Counter* counter_of_process = nullptr;

int uncounted_thread_work(auto work) {
  const bool stepped_aside = counter_of_process != nullptr && counter_of_process->step_aside();
  const int error = work();
  if (stepped_aside) counter_of_process->step_back();
  return error;
}

inline int start_own_thread(pthread_t& thread, const pthread_attr_t* attributes, void* (*run)(void*),
                            void* context) {
  return uncounted_thread_work([&] { return ::pthread_create(&thread, attributes, run, context); });
}

inline int join_own_thread(pthread_t thread) {
  return uncounted_thread_work([&] { return ::pthread_join(thread, nullptr); });
}

}  // namespace heapsoak
