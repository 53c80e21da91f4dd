#include "worker/crash_report.hpp"

#include <unwind.h>

#include <climits>
#include <csignal>
#include <cstdio>

#include "base/protocol.hpp"
#include "probe/build_id.hpp"

namespace heapsoak::worker {
namespace {

constexpr int most_crash_frames = 24;
constexpr std::size_t signal_stack_bytes = 64 * kib;

constinit thread_local const Lane* own_lane = nullptr;
std::atomic_flag is_being_reported;
pid_t worker_id = 0;

// A pipe takes this much in one piece, whatever other threads write.
struct CrashText {
  protocol::ReplyHeader header{protocol::Reply::crashed, 0};
  std::array<char, PIPE_BUF - sizeof(protocol::ReplyHeader)> text;

  template <typename... Values>
  void add_line(const char* format, Values... values) {
    const std::size_t room = text.size() - header.bytes;
    const auto length = static_cast<std::size_t>(std::snprintf(&text[header.bytes], room, format, values...));
    if (length < room) header.bytes += length;
  }

  void send() const {
    [[maybe_unused]] const ssize_t sent =
        ::write(protocol::reply_descriptor, this, sizeof header + header.bytes);
  }
};

struct StackWalk {
  CrashText& report;
  int frames = 0;
};

_Unwind_Reason_Code add_crash_frame(_Unwind_Context* context, void* opaque) {
  StackWalk& walk = *static_cast<StackWalk*>(opaque);
  int interrupted = 0;
  const std::uintptr_t place = _Unwind_GetIPInfo(context, &interrupted);
  // The frames before the interrupted one are this handler's.
  if (walk.frames == 0 && interrupted == 0) return _URC_NO_REASON;
  // A return address can lie in the next function.
  const std::uintptr_t address = interrupted != 0 ? place : place - 1;
  dl_find_object object{};
  if (::_dl_find_object(reinterpret_cast<void*>(address), &object) != 0) return _URC_END_OF_STACK;
  const link_map& library = *object.dlfo_link_map;
  // The worker's own program has no name, and from there on the stack is not the module's.
  if (*library.l_name == '\0') return _URC_END_OF_STACK;
  std::array<char, 65> build_id{'-'};
  std::size_t digits = 0;
  for (const std::uint8_t byte : build_id_of(object))
    digits += std::snprintf(&build_id[digits], 3, "%02x", byte);
  walk.report.add_line("%zx %s %s\n", address - library.l_addr, build_id.data(), library.l_name);
  return ++walk.frames < most_crash_frames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void on_fatal_signal(int signal) {
  // A child that the module has forked is not the cell.
  if (::getpid() == worker_id) {
    if (is_being_reported.test_and_set()) ::sleep(1);
    CrashText report;
    const bool in_call = own_lane != nullptr && own_lane->page->calling.get() != 0;
    report.add_line("%d %lld\n", signal, in_call ? static_cast<long long>(own_lane->next_call()) + 1 : 0LL);
    // Walking a smashed stack can itself be fatal.
    report.send();
    StackWalk walk{report};
    _Unwind_Backtrace(add_crash_frame, &walk);
    report.send();
  }
  ::signal(signal, SIG_DFL);
  ::raise(signal);
}

}  // namespace

void report_crashes() {
  worker_id = ::getpid();
  struct sigaction action {};
  action.sa_handler = on_fatal_signal;
  action.sa_flags = SA_ONSTACK;
  ::sigfillset(&action.sa_mask);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS})
    ::sigaction(signal, &action, nullptr);
}

void watch_for_crashes(const Lane& lane) {
  own_lane = &lane;
  const stack_t stack{.ss_sp = map_harness_pages(signal_stack_bytes, 0), .ss_size = signal_stack_bytes};
  if (stack.ss_sp != nullptr) ::sigaltstack(&stack, nullptr);
}

}  // namespace heapsoak::worker
