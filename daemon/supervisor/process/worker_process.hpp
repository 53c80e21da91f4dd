#pragma once

#include <deque>

#include "base/process.hpp"
#include "base/protocol.hpp"
#include "base/secrets.hpp"
#include "supervisor/process/event_loop.hpp"
#include "supervisor/process/launch.hpp"
#include "supervisor/process/memory_guard.hpp"
#include "supervisor/process/watchdog.hpp"
#include "supervisor/process/worker_census.hpp"

namespace heapsoak {

// What a worker tells. Each is optional, and none may destroy the process.
struct WorkerEvents {
  std::function<void(const Sample&)> sample;
  std::function<void(const protocol::GroupSample&)> group_sample;
  std::function<void(const LatencyCheckpoint&)> checkpoint;
  std::function<void(const protocol::TurnDone&)> turn_done;
  std::function<void(const protocol::Reloaded&, const std::string& problem)> reloaded;
  std::function<void(std::string_view)> output;
  Callback ended;
};

// One running worker: its pipes, its page and its limits.
//
// Every request takes a callback, which is posted when the request is done or the process has ended.
class WorkerProcess {
 public:
  // Keeps `state` current. Times in it count from `origin`. A process that cannot start ends as refused.
  WorkerProcess(EventLoop& loop, const Launch& launch, ProcessState& state, Duration origin,
                WorkerEvents events, Callback ready);
  WorkerProcess(const WorkerProcess&) = delete;
  ~WorkerProcess();

  // Turns queue up, so that a worker can go from one to the next without waiting.
  void take_turn(protocol::Command turn, Callback done);
  // Ends the present turn after the calls in progress.
  void halt();
  // A command whose services or `setup` are still under way is then not started.
  void give_up_start();
  void finish(Callback done);
  // What it is doing is added to the cause.
  void kill(EndKind kind, const std::string& cause);
  void when_idle(Callback done);
  void set_limits(std::uint64_t memory_limit, Duration call_timeout);

  // Its further calls are no part of the run. Only how it ends still goes into the state that it was given.
  void stop_recording();
  const ProcessState& state() const { return *state_; }

  pid_t pid() const { return pid_; }
  bool ended() const { return state_->end.has_value(); }
  bool busy() const { return !pending_.empty(); }
  // Nothing unless it could be running away.
  std::optional<RunawayBrake::Subject> brake_subject() const;
  // Copies the page's figures, which move with every call, into the state.
  void refresh();
  const std::string& allocator_version() const { return allocator_version_; }
  const std::vector<fs::path>& libraries() const { return libraries_; }
  std::string last_output() const;

 private:
  enum class Stage { starting, working, finishing };

  void send(const protocol::Command& command, Callback done);
  void receive(std::string_view bytes);
  void handle(protocol::Reply kind, std::string_view payload);
  std::string words_of_workload(std::string_view text) const;
  void take_output(std::string_view bytes);
  void take_news(std::string_view text);
  void take_sample(Sample sample);
  Sample take_reading(Sample sample);
  void take_wasm_figures(const WasmFigures& figures);
  void stop_if(const MemoryGuard::Excess& excess);
  std::string during(const std::vector<std::int64_t>& calls) const;
  ProcessEnd end_in(const std::vector<std::int64_t>& calls, EndKind kind, const std::string& cause) const;
  ProcessEnd explain_death(int wait_status) const;
  void stop_for(ProcessEnd how);
  bool is_watcher() const { return peer_ == protocol::Peer::watcher; }
  void send_kill() const;
  void complete_request();
  void watch();
  bool is_pausing() const;
  Duration rests_until() const;
  void look();
  void on_exit(const ChildExit& exit);
  void end(ProcessEnd how);

  EventLoop& loop_;
  ProcessState& recorded_;
  std::unique_ptr<ProcessState> unrecorded_;
  ProcessState* state_ = &recorded_;
  Duration origin_;
  WorkerEvents events_;
  const WorkloadPlan* workload_;
  ModulePaths module_;
  std::uint64_t seed_;
  bool paced_;
  protocol::Peer peer_;
  bool page_lags_;  // Node writes its page only every few milliseconds, and before it says why it ends
  std::optional<WorkerCensus> census_;
  MemoryGuard memory_;
  PageView page_;
  Watchdog watchdog_;
  Timer timer_;
  Duration last_look_{};
  Duration look_interval_{};
  std::int64_t failures_seen_ = 0;

  pid_t pid_ = 0;
  Descriptor commands_;
  std::optional<PipeReader> replies_;
  std::optional<PipeReader> output_;
  std::string unread_;
  SecretFilter secrets_;
  OutputTail output_tail_;
  std::string allocator_version_;
  std::vector<fs::path> libraries_;
  std::string crash_report_;

  Stage stage_ = Stage::starting;
  std::uint32_t turns_sent_ = 0;
  std::uint32_t turns_done_ = 0;
  bool halting_ = false;
  bool expects_reload_ = false;
  std::deque<Callback> pending_;
  std::vector<Callback> idle_waiters_;
  std::optional<ProcessEnd> verdict_;  // why it is about to exit, if we know better than its status
};

}  // namespace heapsoak
