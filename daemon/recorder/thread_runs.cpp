#include "recorder/thread_runs.hpp"

#include <algorithm>

namespace heapsoak::recorder {

bool ThreadRuns::is_held_by_another(std::uint64_t address, std::uint64_t thread) const {
  if (address == 0) return false;
  const auto holder = holders_.find(address);
  return holder != holders_.end() && holder->second != thread;
}

void ThreadRuns::take_among_others(trace::Request request) {
  // A thread's end keeps its place too, or threads that followed each other would seem to live at once.
  const bool is_barrier = request.kind == trace::RequestKind::thread_end || leader_ == trace::any_thread;
  if (is_barrier || requests_ >= most_requests || allocated_bytes_ + request.size > most_allocated_bytes ||
      is_held_by_another(request.address, request.thread) ||
      is_held_by_another(request.old_address, request.thread)) {
    flush();
    leader_ = request.thread;
    return ledger_.take(request);
  }
  ++requests_;
  allocated_bytes_ += request.size;
  if (request.thread == leader_) return ledger_.take(request);
  held_.push_back(request);
  holders_[request.address] = request.thread;
  if (request.old_address != 0) holders_[request.old_address] = request.thread;
}

void ThreadRuns::flush() {
  if (!std::ranges::is_sorted(held_, {}, &trace::Request::thread))
    std::ranges::stable_sort(held_, {}, &trace::Request::thread);
  for (const trace::Request& request : held_) {
    ledger_.take(request);
    holders_.erase(request.address);
    if (request.old_address != 0) holders_.erase(request.old_address);
    leader_ = request.thread;
  }
  held_.clear();
  requests_ = 0;
  allocated_bytes_ = 0;
}

}  // namespace heapsoak::recorder
