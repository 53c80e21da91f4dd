#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "pattern/mapped_array.hpp"

namespace heapsoak::worker {

// What a thread of a replay says when its run of steps is over.
struct Cue {
  std::uint32_t next_seat = 0;
  bool ends_thread = false;
  bool ends_call = false;
};

// The threads of a replay. Seat 0 is the caller's. Only one runs at a time, so the order of requests does not
// depend on the scheduler, and any number of them fit on one core.
class Seats {
 public:
  using Run = Cue (*)(void* context);

  // False, with errno set, if there is no room.
  bool reserve(std::size_t count, Run run, void* context);
  // From this seat until a run ends the call. Gives 0, or the error of pthread_create.
  int play(std::uint32_t seat);

  std::int64_t resident_bytes() const;

 private:
  // Its own stack is known to be the harness's. It holds the allocator's thread-local data too.
  using Stack = std::array<std::byte, 256 * 1024>;

  struct Seat {
    Seats* all;
    pthread_t thread;
    sem_t turn;
    bool is_taken;
  };

  int start(std::uint32_t seat);
  void serve(Seat& seat);

  Run run_ = nullptr;
  void* context_ = nullptr;
  pattern::MappedArray<Seat> seats_;
  pattern::MappedArray<Stack> stacks_;
  Cue cue_;
  Seat* leaving_ = nullptr;
};

}  // namespace heapsoak::worker
