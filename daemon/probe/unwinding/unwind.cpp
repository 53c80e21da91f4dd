#include "probe/unwinding/unwind.hpp"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csetjmp>

#include "probe/hooks/host.hpp"

namespace {

constinit thread_local std::jmp_buf* end_of_unwinding = nullptr;
// A function of Go's runtime that a program exports if it has cgo.
const void* go_mark = nullptr;

// The kernel reads the mask before it finds that the request makes no sense.
bool is_readable(const std::uintptr_t* word) {
  const int callers_errno = errno;
  const bool has_read =
      ::syscall(SYS_rt_sigprocmask, -1L, word, nullptr, sizeof *word) != 0 && errno == EINVAL;
  errno = callers_errno;
  return has_read;
}

// Before the first goroutine, and in a callback from C, the register holds whatever C has left in it.
const std::uintptr_t* return_place_of(std::uintptr_t frame, const std::uintptr_t* known) {
  constexpr std::uintptr_t page = 4096;
  const auto* place = reinterpret_cast<const std::uintptr_t*>(frame) + 1;
  const auto is_there = [&](const std::uintptr_t* word) {
    return reinterpret_cast<std::uintptr_t>(word) / page == reinterpret_cast<std::uintptr_t>(known) / page ||
           is_readable(word);
  };
  return frame >= page && frame % sizeof *place == 0 && is_there(place - 1) && is_there(place) ? place
                                                                                               : nullptr;
}

[[gnu::constructor]] void find_go() {
#if defined(__x86_64__)
  // The loader allocates for a name that it does not find.
  const bool stepped_aside = heapsoak::probe::step_aside();
  go_mark = ::dlsym(RTLD_DEFAULT, "_cgo_topofstack");
  while (::dlerror() != nullptr) continue;
  if (stepped_aside) heapsoak::probe::step_back();
#endif
}

}  // namespace

extern "C" const void* __real__Unwind_Find_FDE(void* address, void* bases);

// The function by which Go calls C lies shortly before that one.
const std::uintptr_t* heapsoak::probe::first_go_frame(_Unwind_Context* context) {
  constexpr std::uintptr_t most_bytes_apart = 4096;
  constexpr int number_of_rbp = 6;
  const std::uintptr_t address = _Unwind_GetIP(context);
  std::array<void*, 3> bases{};
  if (go_mark == nullptr || reinterpret_cast<std::uintptr_t>(go_mark) - address > most_bytes_apart ||
      __real__Unwind_Find_FDE(reinterpret_cast<void*>(address), bases.data()) != nullptr)
    return nullptr;
  return return_place_of(_Unwind_GetGR(context, number_of_rbp), nullptr);
}

const std::uintptr_t* heapsoak::probe::next_go_frame(const std::uintptr_t* place) {
  constexpr std::uintptr_t largest_frame = 1 << 20;
  const std::uintptr_t callers = place[-1];
  return callers - reinterpret_cast<std::uintptr_t>(place) < largest_frame ? return_place_of(callers, place)
                                                                           : nullptr;
}

void heapsoak::probe::unwind(_Unwind_Trace_Fn visit, void* context) {
  std::jmp_buf end;
  end_of_unwinding = &end;
  if (::_setjmp(end) == 0) _Unwind_Backtrace(visit, context);
}

// Where it finds no table, the unwinder reads the code itself. At the top of a coroutine's stack that can be
// at any address, so the linker leads its search through here.
extern "C" const void* __wrap__Unwind_Find_FDE(void* address, void* bases) {
  const void* table = __real__Unwind_Find_FDE(address, bases);
  dl_find_object object;
  if (table == nullptr && ::_dl_find_object(address, &object) != 0) ::_longjmp(*end_of_unwinding, 1);
  return table;
}
