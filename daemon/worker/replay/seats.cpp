#include "worker/replay/seats.hpp"

#include <utility>

#include "pattern/relay.hpp"
#include "probe/own_threads.hpp"
#include "probe/resident_account.hpp"

namespace heapsoak::worker {

bool Seats::reserve(std::size_t count, Run run, void* context) {
  run_ = run;
  context_ = context;
  if (!seats_.reserve(count) || !stacks_.reserve(count - 1)) return false;
  for (Seat& seat : seats_) {
    seat.all = this;
    ::sem_init(&seat.turn, 0, 0);
  }
  return true;
}

int Seats::start(std::uint32_t seat) {
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstack(&attributes, &stacks_[seat - 1], sizeof(Stack));
  const auto begin = [](void* own) -> void* {
    static_cast<Seat*>(own)->all->serve(*static_cast<Seat*>(own));
    return nullptr;
  };
  const int error = start_own_thread(seats_[seat].thread, &attributes, begin, &seats_[seat]);
  ::pthread_attr_destroy(&attributes);
  seats_[seat].is_taken = error == 0;
  return error;
}

// A thread hands over directly to one that exists. Seat 0 does the rest.
void Seats::serve(Seat& seat) {
  for (Cue cue; !cue.ends_thread;) {
    pattern::wait_for(seat.turn);
    cue = cue_ = run_(context_);
    if (cue.ends_thread) leaving_ = &seat;
    const bool is_direct = !cue.ends_call && !cue.ends_thread && seats_[cue.next_seat].is_taken;
    ::sem_post(&seats_[is_direct ? cue.next_seat : 0].turn);
  }
}

int Seats::play(std::uint32_t seat) {
  for (cue_ = {seat}; !cue_.ends_call;) {
    if (cue_.next_seat == 0) {
      cue_ = run_(context_);
      continue;
    }
    if (const int error = seats_[cue_.next_seat].is_taken ? 0 : start(cue_.next_seat)) return error;
    ::sem_post(&seats_[cue_.next_seat].turn);
    pattern::wait_for(seats_[0].turn);
    if (leaving_ == nullptr) continue;
    // The allocator takes back a thread's cache as that ends, before any other goes on.
    join_own_thread(leaving_->thread);
    std::exchange(leaving_, nullptr)->is_taken = false;
  }
  return 0;
}

std::int64_t Seats::resident_bytes() const {
  return resident_bytes_in(seats_.extent()) + resident_bytes_in(stacks_.extent());
}

}  // namespace heapsoak::worker
