#include "probe/recording/journal.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "probe/hooks/handover.hpp"
#include "probe/hooks/host.hpp"
#include "probe/hooks/other_entries.hpp"
#include "probe/hooks/sandbox.hpp"
#include "probe/pages.hpp"
#include "probe/token.hpp"

namespace heapsoak::probe {
namespace journal {
namespace {

constexpr timespec nap{.tv_nsec = 200'000};
constexpr unsigned naps_between_checks = 256;

constinit ExecEnvironment environment;
constinit const char* token = nullptr;
constinit bool was_set_up = false;
constinit std::atomic<std::uint32_t> threads_seen{0};
pthread_key_t thread_key;
constinit thread_local int destructor_rounds = 0;

// The program's own destructors may free, so this one waits for the last round.
void end_thread(void* value) {
  const bool stepped_aside = step_aside();
  if (++destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
    ::pthread_setspecific(thread_key, value);
  } else {
    enter(Deed::thread_end, nullptr);
    own_tag.thread_has_ended = 1;
  }
  if (stepped_aside) step_back();
}

// The first request comes before main, on one thread.
void set_up() {
  was_set_up = true;
  const char* request = std::getenv(record_variable);
  if (request == nullptr || std::strlen(request) != 2 * token_half) return;
  void* page = map_harness_pages(sizeof(Outlet), 0);
  if (page == nullptr || ::madvise(page, sizeof(Outlet), MADV_WIPEONFORK) != 0 ||
      ::pthread_key_create(&thread_key, end_thread) != 0)
    return;
  std::snprintf(environment.request_line.data(), environment.request_line.size(), "%s=%s", record_variable,
                request);
  token = environment.request_line.data() + std::strlen(record_variable) + 1;
  outlet = static_cast<Outlet*>(page);
}

void open_ring() {
  const std::lock_guard guard(outlet->opening);
  if (outlet->was_opened) return;
  if (!sandbox::allows(sandbox::handover | sandbox::own_pages)) {
    outlet->was_opened = true;
    return;
  }
  outlet->pid = ::getpid();
  outlet->bits = Ring::bits_within(most_shared_bytes());
  const std::size_t bytes = Ring::bytes_with(outlet->bits);
  const SharedPages pages = share_pages("heapsoak-ring", bytes);
  if (auto* ring = static_cast<Ring*>(pages.address)) {
    ::madvise(ring, bytes, MADV_DONTFORK);
    std::snprintf(ring->program.data(), ring->program.size(), "%s", program_invocation_short_name);
    if (hand_over(pages.descriptor, token)) outlet->ring = ring;
  }
  outlet->was_opened = true;
}

// Even a program that allocates nothing must tell that it has taken another's place.
[[gnu::constructor]] void begin_recording() {
  step_aside();
  prepare();
  if (token != nullptr) hook_other_entries();
  if (Dl_info own{}; ::dladdr(&environment, &own) != 0)
    std::snprintf(environment.preload_line.data(), environment.preload_line.size(), "LD_PRELOAD=%s",
                  own.dli_fname);
  step_back();
}

}  // namespace

Ring* prepare() {
  const int callers_errno = errno;
  // Before libc's own constructor there is no environment to ask.
  if (!was_set_up && environ != nullptr) set_up();
  if (token != nullptr && !outlet->was_opened) open_ring();
  Ring* ring = outlet->ring;
  while (ring != nullptr && own_tag.thread == 0) {
    own_tag.thread = ++threads_seen;
    ::pthread_setspecific(thread_key, &own_tag);
  }
  errno = callers_errno;
  return ring;
}

bool wait_for_room(Ring& ring, std::uint64_t index) {
  const int callers_errno = errno;
  for (unsigned naps = 1; (index - ring.taken) >> outlet->bits != 0 && ring.is_closed == 0; ++naps) {
    if (sandbox::allows(sandbox::sampling)) ::syscall(SYS_nanosleep, &nap, nullptr);
    if (naps % naps_between_checks == 0 && sandbox::allows(sandbox::handover) && !is_listening(token))
      ring.is_closed = 1;
  }
  errno = callers_errno;
  if (ring.is_closed == 0) return true;
  outlet->ring = nullptr;
  return false;
}

// The child of a vfork has its parent's ring.
[[gnu::destructor]] void note_exit() {
  Ring* ring = outlet->ring;
  if (ring != nullptr && sandbox::allows(sandbox::own_pages) && outlet->pid == ::getpid())
    ring->is_exiting = 1;
}

}  // namespace journal

const ExecEnvironment* environment_to_pass_on() {
  return journal::token != nullptr && journal::environment.preload_line[0] != '\0' ? &journal::environment
                                                                                   : nullptr;
}

bool step_aside() { return !std::exchange(journal::is_aside, true); }
void step_back() { journal::is_aside = false; }

}  // namespace heapsoak::probe
