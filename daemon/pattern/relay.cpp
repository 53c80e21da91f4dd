#include "pattern/relay.hpp"

#include <cerrno>

#include "probe/own_threads.hpp"

namespace heapsoak::pattern {

void wait_for(sem_t& semaphore) {
  while (::sem_wait(&semaphore) != 0 && errno == EINTR) continue;
}

Relay::~Relay() {
  job_ = nullptr;
  for (std::uint32_t index = 0; index < seated_; ++index) {
    ::sem_post(&seats_[index].turn);
    join_own_thread(seats_[index].thread);
  }
}

int Relay::start(const ThreadGroup& group) {
  if (group.exits) return 0;
  if (!seats_.reserve(group.count)) return errno;
  const auto begin = [](void* place) -> void* {
    Seat& seat = *static_cast<Seat*>(place);
    seat.relay->serve(seat);
    return nullptr;
  };
  for (Seat& seat : seats_) {
    seat.relay = this;
    ::sem_init(&seat.turn, 0, 0);
    // std::thread would put its state on the measured heap.
    if (const int error = start_own_thread(seat.thread, nullptr, begin, &seat)) return error;
    ++seated_;
    wait_for(done_);
  }
  return 0;
}

void Relay::serve(Seat& seat) {
  while (true) {
    ::sem_post(&done_);
    wait_for(seat.turn);
    if (job_ == nullptr) return;
    job_(context_);
  }
}

int Relay::run_on_next_thread(Job job, void* context) {
  job_ = job;
  context_ = context;
  if (seats_) {
    ::sem_post(&seats_[next_seat_].turn);
    next_seat_ = (next_seat_ + 1) % seated_;
    wait_for(done_);
    return 0;
  }
  const auto run_once = [](void* self) -> void* {
    const Relay& relay = *static_cast<Relay*>(self);
    relay.job_(relay.context_);
    return nullptr;
  };
  pthread_t thread{};
  const int error = start_own_thread(thread, nullptr, run_once, this);
  return error != 0 ? error : join_own_thread(thread);
}

}  // namespace heapsoak::pattern
