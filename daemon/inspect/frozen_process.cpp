#include "inspect/frozen_process.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <future>
#include <map>
#include <thread>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

// A thread that waits for a disk, or for the child of a vfork, stops only afterwards.
constexpr Duration longest_wait_for_stop = 2s;

class Tracer {
 public:
  explicit Tracer(pid_t pid) : pid_(pid) {}
  Tracer(const Tracer&) = delete;
  ~Tracer() {
    for (const auto& [thread, signal] : stopped_) ::ptrace(PTRACE_DETACH, thread, nullptr, long{signal});
  }

  // Until no thread has started another meanwhile.
  bool stop_all() {
    for (bool has_new = true; has_new;) {
      has_new = false;
      for (const pid_t thread : threads_of(pid_)) {
        if (stopped_.contains(thread) || ::ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0) continue;
        ::ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
        if (!wait_for(thread)) return false;
        has_new = true;
      }
    }
    return !stopped_.empty();
  }

  std::vector<FrozenThread> threads() const {
    std::vector<FrozenThread> all;
    for (const auto& [thread, signal] : stopped_) {
      FrozenThread& frozen = all.emplace_back(FrozenThread{
          thread,
          printable(trim(try_read_file(fmt::format("/proc/{}/task/{}/comm", pid_, thread)).value_or("")))});
      // The vector registers too, through which pointers are copied.
      for (const long set : {NT_PRSTATUS, NT_PRFPREG}) {
        std::array<std::uintptr_t, 128> words{};
        iovec room{words.data(), sizeof words};
        if (::ptrace(PTRACE_GETREGSET, thread, set, &room) == 0)
          frozen.registers.insert(frozen.registers.end(), words.begin(), words.end());
      }
#if defined(__x86_64__)
      constexpr std::size_t stack_register = offsetof(user_regs_struct, rsp) / sizeof(std::uintptr_t);
#else
      constexpr std::size_t stack_register = offsetof(user_regs_struct, sp) / sizeof(std::uintptr_t);
#endif
      if (!frozen.registers.empty()) frozen.stack_pointer = frozen.registers[stack_register];
    }
    return all;
  }

 private:
  // The end of the process itself is left for its parent, which may be this one.
  bool wait_for(pid_t thread) {
    for (const Duration deadline = monotonic_now() + longest_wait_for_stop; monotonic_now() < deadline;
         std::this_thread::sleep_for(100us)) {
      siginfo_t info{};
      if (::waitid(P_PID, thread, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
        return thread != pid_;
      if (info.si_pid == 0) continue;
      const bool has_stopped = info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED;
      if (!has_stopped && thread == pid_) return false;
      int status = 0;
      ::waitpid(thread, &status, __WALL | WNOHANG);
      // A signal that it was about to take is given back.
      if (has_stopped) stopped_[thread] = status >> 16 == 0 ? WSTOPSIG(status) : 0;
      return true;
    }
    return false;
  }

  pid_t pid_;
  std::map<pid_t, int> stopped_;
};

}  // namespace

// On a thread of its own, whose end lets go of whatever it still traces.
bool while_frozen(pid_t pid, const std::function<void(const std::vector<FrozenThread>&)>& work) {
  return std::async(std::launch::async,
                    [&] {
                      Tracer tracer(pid);
                      if (!tracer.stop_all()) return false;
                      work(tracer.threads());
                      return true;
                    })
      .get();
}

std::vector<pid_t> threads_of(pid_t pid) {
  std::vector<pid_t> threads;
  std::error_code gone;
  for (fs::directory_iterator task(fmt::format("/proc/{}/task", pid), gone);
       !gone && task != fs::directory_iterator(); task.increment(gone))
    threads.push_back(std::stoi(task->path().filename()));
  return threads;
}

}  // namespace heapsoak
