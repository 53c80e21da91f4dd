#pragma once

#include <functional>
#include <list>

#include "inspect/cut_call.hpp"

namespace heapsoak {

// Stops and releases the threads of other processes, so that they and their parents notice only the delay.
// A thread whose call was cut short stays traced after its release, until it has done the rest.
class ThreadTracer {
 public:
  // Only the thread that has begun to trace may go on, so `work` runs on one that lives while any is traced.
  static void use(const std::function<void(ThreadTracer&)>& work);

  // It stops soon. False if that is not allowed. One that has ended is left out.
  bool hold(pid_t process, pid_t thread);
  // Those that are chosen, in the reverse order of `hold`.
  void release(const std::function<bool(pid_t process, pid_t thread)>& is_chosen);

  bool is_held(pid_t thread) const;
  bool are_all_stopped() const;
  std::vector<pid_t> held_threads() const;

 private:
  struct Traced {
    pid_t process = 0;
    pid_t id = 0;
    bool is_held = true;
    bool is_stopped = false;
    int signal = 0;  // that it was about to take
    std::optional<RestOfCall> rest;
    bool is_in_call = false;  // one of the rest
  };
  struct Service;

  // True if any thread had news.
  bool collect();
  // These two give false once it is no longer traced.
  static bool collect_from(Traced& thread, bool& has_news);
  static bool resume(Traced& thread);
  static void note_stop(Traced& thread, int status);

  std::list<Traced> threads_;  // the latest to be held is the first
};

}  // namespace heapsoak
