#include "inspect/thread_tracer.hpp"

#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "base/descendants.hpp"
#include "base/files.hpp"
#include "base/proc.hpp"

namespace heapsoak {
namespace {

constexpr int stop_at_system_call = SIGTRAP | 0x80;

std::string status_of_thread(pid_t thread) {
  return try_read_file(fmt::format("/proc/{}/status", thread)).value_or("");
}

// Such a signal wakes no thread, unless that is traced.
bool is_ignored_by(pid_t thread, int signal) {
  const std::string status = status_of_thread(thread);
  const auto is_in = [&](std::string_view set) {
    const std::string bits(proc_field(status, set).value_or("0"));
    return (std::strtoull(bits.c_str(), nullptr, 16) >> (signal - 1) & 1) != 0;
  };
  return is_in("SigIgn") || (!is_in("SigCgt") && (signal == SIGCHLD || signal == SIGURG ||
                                                  signal == SIGWINCH || signal == SIGCONT));
}

bool has_thread_ended(pid_t thread) {
  const std::string status = status_of_thread(thread);
  const std::string_view state = proc_field(status, "State").value_or("X");
  return state.find_first_of("ZX") != std::string_view::npos;
}

}  // namespace

struct ThreadTracer::Service {
  std::mutex lock;
  std::condition_variable changed;
  const std::function<void(ThreadTracer&)>* work = nullptr;
  bool is_running = false;
  ThreadTracer tracer;

  void run() {
    using namespace std::chrono_literals;
    std::unique_lock held(lock);
    while (work != nullptr || !tracer.threads_.empty()) {
      if (work != nullptr) (*std::exchange(work, nullptr))(tracer);
      const bool had_news = tracer.collect();
      changed.notify_all();
      changed.wait_for(held, had_news ? 50us : 1000us, [this] { return work != nullptr; });
    }
    is_running = false;
  }

  // It must take none of this process's signals.
  void start() {
    sigset_t all;
    sigset_t before;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    const auto restore = [](sigset_t* mask) { ::pthread_sigmask(SIG_SETMASK, mask, nullptr); };
    const std::unique_ptr<sigset_t, decltype(restore)> restorer(&before, restore);
    std::thread([this] { run(); }).detach();
    is_running = true;
  }
};

void ThreadTracer::use(const std::function<void(ThreadTracer&)>& work) {
  // Never destroyed, since its thread may outlast main.
  static Service& service = *new Service;
  std::unique_lock held(service.lock);
  service.changed.wait(held, [] { return service.work == nullptr; });
  if (!service.is_running) service.start();
  service.work = &work;
  service.changed.notify_all();
  service.changed.wait(held, [&] { return service.work != &work; });
}

bool ThreadTracer::hold(pid_t process, pid_t thread) {
  if (const auto known = std::ranges::find(threads_, thread, &Traced::id); known != threads_.end()) {
    known->is_held = true;
    threads_.splice(threads_.begin(), threads_, known);
  } else if (can_mend_calls && ::ptrace(PTRACE_SEIZE, thread, nullptr, long{PTRACE_O_TRACESYSGOOD}) == 0) {
    threads_.push_front({process, thread});
  } else {
    return has_thread_ended(thread);
  }
  ::ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
  return true;
}

void ThreadTracer::release(const std::function<bool(pid_t, pid_t)>& is_chosen) {
  std::set<pid_t> chosen;
  for (const Traced& thread : threads_) {
    if (thread.is_held && is_chosen(thread.process, thread.id)) chosen.insert(thread.id);
  }
  threads_.remove_if([&](Traced& thread) {
    if (!chosen.contains(thread.id)) return false;
    thread.is_held = false;
    return thread.is_stopped && !resume(thread);
  });
}

bool ThreadTracer::is_held(pid_t thread) const {
  return std::ranges::any_of(threads_, [&](const Traced& each) { return each.id == thread && each.is_held; });
}

bool ThreadTracer::are_all_stopped() const {
  return std::ranges::all_of(threads_, [](const Traced& each) { return each.is_stopped || !each.is_held; });
}

std::vector<pid_t> ThreadTracer::held_threads() const {
  std::vector<pid_t> held;
  for (const Traced& each : threads_) {
    if (each.is_held) held.push_back(each.id);
  }
  return held;
}

bool ThreadTracer::collect() {
  bool has_news = false;
  threads_.remove_if([&](Traced& thread) { return !thread.is_stopped && !collect_from(thread, has_news); });
  return has_news;
}

bool ThreadTracer::collect_from(Traced& thread, bool& has_news) {
  siginfo_t info{};
  if (::waitid(P_PID, thread.id, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0) return false;
  if (info.si_pid == 0) return true;
  has_news = true;
  if (info.si_code != CLD_TRAPPED && info.si_code != CLD_STOPPED) {
    // Waiting hands the end on to its parent, unless that is this process.
    const std::optional<ProcessStat> ended = read_process_stat(thread.process);
    if (thread.id != thread.process || !ended || ended->parent != ::getpid())
      ::waitpid(thread.id, nullptr, __WALL | WNOHANG);
    return false;
  }
  info = {};
  if (::waitid(P_PID, thread.id, &info, WSTOPPED | WNOHANG | __WALL) != 0 || info.si_pid == 0) return true;
  note_stop(thread, info.si_status);
  return thread.is_held || resume(thread);
}

// `status` is a signal, with the tracer's event above it.
void ThreadTracer::note_stop(Traced& thread, int status) {
  thread.is_stopped = true;
  if (status == stop_at_system_call) {
    thread.is_in_call = !thread.is_in_call;
    if (!thread.is_in_call && thread.rest && !thread.rest->take_result()) thread.rest.reset();
    return;
  }
  const bool is_event = status >> 8 != 0;
  thread.signal = is_event ? 0 : status;
  // A signal or a stop that is not ours would have cut the call short in any case.
  const bool is_ours = is_event ? (status & 0xFF) == SIGTRAP : is_ignored_by(thread.id, status);
  if (!is_ours && thread.rest) std::exchange(thread.rest, std::nullopt)->end();
  if (!is_ours || thread.rest) return;
  restart_interrupted_call(thread.id);
  thread.rest = RestOfCall::begin(thread.process, thread.id);
}

bool ThreadTracer::resume(Traced& thread) {
  thread.is_stopped = false;
  const long signal = std::exchange(thread.signal, 0);
  // It fails for one that was killed meanwhile, whose end must still be waited for.
  return ::ptrace(thread.rest ? PTRACE_SYSCALL : PTRACE_DETACH, thread.id, nullptr, signal) != 0 ||
         thread.rest;
}

}  // namespace heapsoak
