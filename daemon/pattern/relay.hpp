#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "pattern/mapped_array.hpp"
#include "pattern/program.hpp"

namespace heapsoak::pattern {

// Through any signal.
void wait_for(sem_t& semaphore);

// A group of threads that take turns. Only one runs at a time, while the caller waits, so the order of
// requests does not depend on the scheduler. Functions give 0, or the error of pthread_create.
class Relay {
 public:
  using Job = void (*)(void* context);

  Relay() { ::sem_init(&done_, 0, 0); }
  Relay(const Relay&) = delete;
  ~Relay();

  // Threads that sleep between turns are all started here, before anything is measured.
  int start(const ThreadGroup& group);
  int run_on_next_thread(Job job, void* context);

 private:
  struct Seat {
    Relay* relay;
    pthread_t thread;
    sem_t turn;
  };

  void serve(Seat& seat);

  MappedArray<Seat> seats_;  // none if the threads exit
  std::uint32_t seated_ = 0;
  std::uint32_t next_seat_ = 0;
  Job job_ = nullptr;  // null tells a thread to end
  void* context_ = nullptr;
  sem_t done_{};
};

}  // namespace heapsoak::pattern
