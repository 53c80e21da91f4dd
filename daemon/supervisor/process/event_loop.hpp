#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string_view>

#include "base/units.hpp"
#include "supervisor/process/job_requests.hpp"

namespace boost::asio {
class io_context;
}

namespace heapsoak {

using Callback = std::function<void()>;

struct ChildExit {
  int wait_status = 0;
  std::int64_t peak_resident_bytes = 0;  // at least the parent's, which a child starts out with
};

// The one loop on which requests, timers, children and HTTP run.
class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  // Until `stop`. It can be run again.
  void run();
  void stop();
  // Runs the callback after the present one has returned.
  void post(Callback callback);

  // The handler gets each such request, also those that were made before. `requests` must outlive the loop.
  void on_request(const JobRequests& requests, Request request, Callback handler);
  // False if a request to stop cut short `work`, which runs this loop.
  bool completes(const JobRequests& requests, const Callback& work);

  // The child leads a process group, and what is left of that group is killed when the child exits.
  void watch_child(pid_t child, std::function<void(const ChildExit&)> handler);
  void forget_child(pid_t child);

  boost::asio::io_context& context();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Never calls back once it is cancelled, set again or destroyed.
class Timer {
 public:
  explicit Timer(EventLoop& loop);
  ~Timer();

  void after(Duration delay, Callback callback);
  // At the first multiple of `period` on the clock after `delay`, so that many timers cost one wake-up.
  void on_beat(Duration period, Callback callback, Duration delay = {});
  void cancel();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Hands over what arrives on a pipe, until the pipe closes or this is destroyed.
class PipeReader {
 public:
  PipeReader(EventLoop& loop, Descriptor pipe, std::function<void(std::string_view)> handler);
  ~PipeReader();

  // Hands over what is in the pipe now.
  void drain();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace heapsoak
