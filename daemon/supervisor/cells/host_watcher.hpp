#pragma once

#include "supervisor/process/worker_process.hpp"
#include "supervisor/soak_context.hpp"

namespace heapsoak {

// The supervisor's end of base/host_protocol.hpp. The process is started when it is first needed, and again
// if it has died or is stuck, which is no fault of any service.
class HostWatcher {
 public:
  // One life of one service.
  class Seat {
   public:
    // Keeps `state` current.
    Seat(HostWatcher& watcher, const Launch& launch, ProcessState& state, WorkerEvents events);
    Seat(const Seat&) = delete;
    ~Seat();

    // `done` is posted after the last look.
    void finish(Callback done);
    // Without one.
    void end(ProcessEnd how);

   private:
    friend HostWatcher;

    void take(protocol::Reply kind, std::string_view payload);
    Sample take_reading(Sample sample);

    HostWatcher& watcher_;
    std::int64_t number_;
    ProcessState& state_;
    WorkerEvents events_;
    ProcessEnd told_end_;
    std::vector<Callback> waiters_;
  };

  explicit HostWatcher(SoakContext& context)
      : context_(context), send_timer_(context.loop), silence_timer_(context.loop) {}
  HostWatcher(const HostWatcher&) = delete;
  ~HostWatcher();

 private:
  void order(std::int64_t seat, std::string_view bytes);
  void send_orders();
  void start();
  void receive(std::string_view bytes);
  void check_silence();
  void abandon(const std::string& cause);
  void let_go();

  SoakContext& context_;
  std::map<std::int64_t, Seat*> seats_;  // that have not ended
  std::int64_t last_seat_ = 0;
  pid_t pid_ = 0;
  Descriptor commands_;
  std::optional<PipeReader> replies_;
  std::optional<PipeReader> output_;
  OutputTail output_tail_;
  std::string unsent_;
  std::string unread_;
  int silent_checks_ = 0;
  Timer send_timer_;
  Timer silence_timer_;
};

}  // namespace heapsoak
