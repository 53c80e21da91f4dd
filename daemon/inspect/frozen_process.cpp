#include "inspect/frozen_process.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <algorithm>
#include <map>
#include <thread>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "inspect/thread_tracer.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

// A thread that waits for a disk, or for the child of a vfork, stops only afterwards.
constexpr Duration longest_wait_for_stop = 2s;

std::string read_of_thread(pid_t pid, pid_t thread, std::string_view file) {
  return try_read_file(fmt::format("/proc/{}/task/{}/{}", pid, thread, file)).value_or("");
}

bool has_child(pid_t pid, pid_t thread) { return !read_of_thread(pid, thread, "children").empty(); }

// An ignored signal, such as SIGCHLD, is kept if it is sent to a traced thread, and may wake one that is not
// traced. So a thread that has a child, or may be about to, is held last and released first.
std::vector<pid_t> threads_in_order_of_holding(pid_t pid) {
  std::multimap<int, pid_t> ranked;
  for (const pid_t thread : threads_of(pid)) {
    const bool sleeps = read_of_thread(pid, thread, "stat").find(") S ") != std::string::npos;
    ranked.emplace(!sleeps || has_child(pid, thread) ? 2 : thread == pid ? 1 : 0, thread);
  }
  std::vector<pid_t> threads;
  for (const auto& [rank, thread] : ranked) threads.push_back(thread);
  return threads;
}

FrozenThread look_at_thread(pid_t pid, pid_t thread) {
  FrozenThread frozen{thread, printable(trim(read_of_thread(pid, thread, "comm")))};
  // The vector registers too, through which pointers are copied.
  for (const long set : {NT_PRSTATUS, NT_PRFPREG}) {
    std::array<std::uintptr_t, 128> words{};
    iovec room{words.data(), sizeof words};
    if (::ptrace(PTRACE_GETREGSET, thread, set, &room) == 0)
      frozen.registers.insert(frozen.registers.end(), words.begin(), words.end());
  }
#if defined(__x86_64__)
  if (!frozen.registers.empty())
    frozen.stack_pointer = frozen.registers[offsetof(user_regs_struct, rsp) / sizeof(std::uintptr_t)];
#endif
  return frozen;
}

}  // namespace

Freeze::~Freeze() {
  ThreadTracer::use([](ThreadTracer& tracer) {
    tracer.release(has_child);
    tracer.release([](pid_t, pid_t) { return true; });
  });
}

bool Freeze::add(pid_t pid) {
  const std::vector<pid_t> threads = threads_in_order_of_holding(pid);
  ThreadTracer::use([&](ThreadTracer& tracer) {
    for (const pid_t thread : threads)
      is_allowed_ = is_allowed_ && (tracer.is_held(thread) || tracer.hold(pid, thread));
  });
  return is_allowed_;
}

bool while_frozen(pid_t pid, const std::function<void(const std::vector<FrozenThread>&)>& work) {
  Freeze freeze;
  const Duration deadline = monotonic_now() + longest_wait_for_stop;
  // Until all have stopped, and none has started another meanwhile.
  std::vector<pid_t> still;
  for (bool is_whole = false; !is_whole; std::this_thread::sleep_for(100us)) {
    if (monotonic_now() > deadline || !freeze.add(pid)) return false;
    ThreadTracer::use([&](ThreadTracer& tracer) {
      if (!tracer.are_all_stopped()) return;
      const std::vector<pid_t> held = tracer.held_threads();
      is_whole = std::exchange(still, held) == held;
    });
  }
  if (still.empty()) return false;
  std::ranges::sort(still);
  std::vector<FrozenThread> threads;
  ThreadTracer::use([&](ThreadTracer&) {
    for (const pid_t thread : still) threads.push_back(look_at_thread(pid, thread));
  });
  work(threads);
  return true;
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
