#pragma once

#include "supervisor/process/worker_process.hpp"

namespace heapsoak {

// Gives one process at a time a turn of so many calls, and halts a turn that lasts longer than `limit`.
class TurnTimer {
 public:
  using Timed = std::function<void(const Histogram& turn)>;

  explicit TurnTimer(EventLoop& loop) : limit_(loop) {}

  void run(WorkerProcess& process, std::int64_t calls, Duration limit, const Callback& done) {
    process.refresh();
    limit_.after(limit, [&process] { process.halt(); });
    process.take_turn({.until_call = process.state().latest.calls() + calls}, [this, done] {
      limit_.cancel();
      done();
    });
  }

  // After a turn that warms its caches.
  void time(WorkerProcess& process, std::int64_t warming_calls, std::int64_t calls, Duration limit,
            const Timed& done) {
    run(process, warming_calls, limit, [this, &process, calls, limit, done] {
      process.refresh();
      before_ = process.state().latency;
      run(process, calls, limit, [this, &process, done] {
        process.refresh();
        done(process.state().latency.since(before_));
      });
    });
  }

 private:
  Timer limit_;
  Histogram before_;
};

}  // namespace heapsoak
