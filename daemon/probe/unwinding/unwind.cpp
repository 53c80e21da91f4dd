#include "probe/unwinding/unwind.hpp"

#include <dlfcn.h>

#include <csetjmp>

namespace {

constinit thread_local std::jmp_buf* end_of_unwinding = nullptr;

}  // namespace

void heapsoak::probe::unwind(_Unwind_Trace_Fn visit, void* context) {
  std::jmp_buf end;
  end_of_unwinding = &end;
  if (::_setjmp(end) == 0) _Unwind_Backtrace(visit, context);
}

// Where it finds no table, the unwinder reads the code itself. At the top of a coroutine's stack that can be
// at any address, so the linker leads its search through here.
extern "C" const void* __real__Unwind_Find_FDE(void* address, void* bases);
extern "C" const void* __wrap__Unwind_Find_FDE(void* address, void* bases) {
  const void* table = __real__Unwind_Find_FDE(address, bases);
  dl_find_object object;
  if (table == nullptr && ::_dl_find_object(address, &object) != 0) ::_longjmp(*end_of_unwinding, 1);
  return table;
}
