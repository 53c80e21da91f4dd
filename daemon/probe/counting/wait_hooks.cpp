// A program that reaps and replaces its workers is the only one to learn how they have ended.
#include <dlfcn.h>
#include <sys/wait.h>

#include "probe/counting/process.hpp"

namespace heapsoak::probe {
namespace {

struct RealWait {
  decltype(&::wait4) wait4;
  decltype(&::waitid) waitid;
};

RealWait found_wait;

const RealWait& real_wait() {
  if (found_wait.wait4 != nullptr) return found_wait;
  found_wait.waitid = reinterpret_cast<decltype(&::waitid)>(::dlsym(RTLD_NEXT, "waitid"));
  found_wait.wait4 = reinterpret_cast<decltype(&::wait4)>(::dlsym(RTLD_NEXT, "wait4"));
  return found_wait;
}

// A handler of SIGCHLD must not call dlsym.
[[gnu::constructor]] void find_wait_early() { real_wait(); }

void note_end(pid_t child, int status) {
  if (process.region == nullptr || status == 0) return;
  if (WIFSIGNALED(status) && is_crash_signal(WTERMSIG(status))) {
    process.region->crashed_children.add({child, WTERMSIG(status)});
  } else {
    process.region->failed_children.add({child, status});
  }
}

}  // namespace
}  // namespace heapsoak::probe

namespace probe = heapsoak::probe;

#pragma GCC visibility push(default)
extern "C" {

pid_t wait4(pid_t pid, int* status, int options, rusage* usage) noexcept {
  int own_status = 0;
  if (status == nullptr) status = &own_status;
  const pid_t child = probe::real_wait().wait4(pid, status, options, usage);
  if (child > 0 && (WIFSIGNALED(*status) || WIFEXITED(*status))) probe::note_end(child, *status);
  return child;
}
pid_t wait3(int* status, int options, rusage* usage) noexcept { return wait4(-1, status, options, usage); }
pid_t waitpid(pid_t pid, int* status, int options) { return wait4(pid, status, options, nullptr); }
pid_t wait(int* status) { return wait4(-1, status, 0, nullptr); }

int waitid(idtype_t kind, id_t id, siginfo_t* info, int options) {
  siginfo_t own_info{};
  if (info == nullptr) info = &own_info;
  const int result = probe::real_wait().waitid(kind, id, info, options);
  if (result != 0 || info->si_pid == 0) return result;
  if (info->si_code == CLD_EXITED) probe::note_end(info->si_pid, W_EXITCODE(info->si_status, 0));
  if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
    probe::note_end(info->si_pid, W_EXITCODE(0, info->si_status));
  return result;
}

}  // extern "C"
#pragma GCC visibility pop
