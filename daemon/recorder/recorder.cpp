#include "recorder/recorder.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <csignal>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/inherited.hpp"
#include "base/log.hpp"
#include "base/process.hpp"

namespace heapsoak::recorder {
namespace {

using namespace std::chrono_literals;

// Requests get the time at which they are taken, so these bound how coarse that is.
constexpr int busy_wait_ms = 1;
constexpr int idle_wait_ms = 8;
constexpr double share_that_hurries = 0.25;
constexpr Duration roll_call_interval = 50ms;

sigset_t set_of(std::initializer_list<int> signals) {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int signal : signals) ::sigaddset(&set, signal);
  return set;
}

class TreeRecorder {
 public:
  explicit TreeRecorder(const RecordOrder& order) : order_(order), files_(order.trace) {}

  Recording run() {
    start_program();
    for (int wait_ms = 0; goes_on_;) {
      std::array<pollfd, 2> sources{{{signals_.get(), POLLIN}, {mailbox_.descriptor(), POLLIN}}};
      ::poll(sources.data(), sources.size(), wait_ms);
      const Duration now = monotonic_now();
      if (sources[0].revents != 0) take_signals();
      if (now - last_roll_call_ > roll_call_interval) call_roll(now);
      if (sources[1].revents != 0 || !ended_.empty()) take_arrivals(now);
      for (const auto& [pid, ending] : std::exchange(ended_, {})) finish(pid, ending, now);
      if (order_.duration && is_recording_ && now - start_ >= *order_.duration) {
        finish_all(trace::Ending::stopped);
        log::info("The recording is complete. The program goes on unrecorded.");
      }
      double fullest = 0;
      for (auto& [pid, process] : processes_) fullest = std::max(fullest, process.take(now));
      wait_ms = fullest > share_that_hurries ? 0
                : fullest > 0                ? busy_wait_ms
                                             : std::min(wait_ms + 1, idle_wait_ms);
    }
    take_arrivals(monotonic_now());
    finish_all(has_children_ ? trace::Ending::stopped : trace::Ending::none);
    return std::move(recording_);
  }

 private:
  void start_program() {
    const sigset_t handled = set_of({SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2});
    sigset_t own_mask;
    ::sigprocmask(SIG_BLOCK, &handled, &own_mask);
    // Whoever started this process may have had it ignore its children.
    std::signal(SIGCHLD, SIG_DFL);
    signals_ = Descriptor(::signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK));
    // A daemon's orphans come here, so the tree has ended when no child is left.
    if (!signals_ || ::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) fail_errno("cannot follow the program");
    std::string preloads = name_for_preload(order_.library, [this](Descriptor opened) {
      library_ = std::move(opened);
      return fmt::format("/proc/{}/fd/{}", ::getpid(), library_.get());
    });
    if (const char* others = std::getenv("LD_PRELOAD")) preloads += fmt::format(":{}", others);
    const auto environment =
        environment_with({{"LD_PRELOAD", preloads}, {probe::record_variable, mailbox_.token()}});
    const sigset_t not_ignored = signal_set(~inherited().signals.ignored);
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setsigdefault(&attributes, &not_ignored);
    ::posix_spawnattr_setsigmask(&attributes, &own_mask);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    const int error = ::posix_spawn(&first_, order_.program.c_str(), nullptr, &attributes,
                                    pointers_to(order_.words).data(), pointers_to(environment).data());
    ::posix_spawnattr_destroy(&attributes);
    if (error != 0) fail("cannot start {}: {}", order_.program.string(), std::strerror(error));
    raise_descriptor_limit();
    start_ = monotonic_now();
    processes_.try_emplace(first_, files_, true, start_);
  }

  void take_signals() {
    for (signalfd_siginfo signal{}; ::read(signals_.get(), &signal, sizeof signal) == sizeof signal;) {
      if (signal.ssi_signo == SIGCHLD) {
        reap();
      } else if (first_ == 0) {
        goes_on_ = false;
      } else if (signal.ssi_code != SI_KERNEL) {
        // What a terminal sends has reached the program too.
        ::kill(first_, static_cast<int>(signal.ssi_signo));
      }
    }
  }

  void reap() {
    const bool first_lived = first_ != 0;
    int status = 0;
    pid_t pid = 0;
    while ((pid = ::waitpid(-1, &status, WNOHANG)) > 0) {
      ended_[pid] = WIFSIGNALED(status) ? trace::Ending::killed : trace::Ending::complete;
      if (pid != first_) continue;
      recording_.wait_status = status;
      first_ = 0;
    }
    has_children_ = pid == 0;
    goes_on_ = goes_on_ && has_children_;
    if (first_lived && first_ == 0 && has_children_ && is_recording_)
      log::info("The program has left processes running. They are recorded until they end, or until Ctrl-C.");
  }

  // Most processes are reaped by their own parents.
  void call_roll(Duration now) {
    last_roll_call_ = now;
    if (first_ == 0 && !is_recording_) goes_on_ = false;
    for (const auto& [pid, process] : processes_) {
      if (::kill(pid, 0) != 0 && errno == ESRCH) ended_.try_emplace(pid, trace::Ending::none);
    }
  }

  // After an end is seen and before it is acted on, since a process may have sent a ring just before it.
  void take_arrivals(Duration now) {
    for (HandedPages& pages : mailbox_.take(PROT_READ | PROT_WRITE)) {
      if (!RingReader::is_ring(pages)) continue;
      if (!is_recording_) {
        const RingReader declined(std::move(pages));
        continue;
      }
      RecordedProcess& process = processes_.try_emplace(pages.pid, files_, false, now).first->second;
      process.attach(std::move(pages), now);
    }
  }

  void finish(pid_t pid, trace::Ending ending, Duration now) {
    auto process = processes_.extract(pid);
    if (!process) return;
    if (auto trace = process.mapped().finish(ending, now)) recording_.traces.push_back(std::move(*trace));
    recording_.has_failed_write |= process.mapped().has_failed();
  }

  void finish_all(trace::Ending ending) {
    is_recording_ = false;
    while (!processes_.empty()) finish(processes_.begin()->first, ending, monotonic_now());
  }

  const RecordOrder& order_;
  TraceFiles files_;
  Mailbox mailbox_;
  Descriptor signals_;
  Descriptor library_;
  pid_t first_ = 0;  // 0 once it has ended
  std::map<pid_t, RecordedProcess> processes_;
  std::map<pid_t, trace::Ending> ended_;
  Duration start_{};
  Duration last_roll_call_{};
  bool is_recording_ = true;
  bool has_children_ = true;
  bool goes_on_ = true;
  Recording recording_;
};

}  // namespace

Recording record(const RecordOrder& order) { return TreeRecorder(order).run(); }

}  // namespace heapsoak::recorder
