#include "probe/hooks/side_stack.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>

#include "probe/hooks/sandbox.hpp"

extern "C" void heapsoak_call_below(const void* context, void (*work)(const void*), void* top);

// The frame pointer keeps the old stack, and the directives tell an unwinder so.
asm(R"(
  .pushsection .text
  .balign 16
  .globl heapsoak_call_below
  .hidden heapsoak_call_below
  .type heapsoak_call_below, %function
heapsoak_call_below:
  .cfi_startproc
)"
#if defined(__x86_64__)
    R"(
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
)"
#else
    R"(
  stp x29, x30, [sp, -16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, sp
  .cfi_def_cfa_register x29
  mov sp, x2
  blr x1
  mov sp, x29
  ldp x29, x30, [sp], 16
  .cfi_def_cfa sp, 0
)"
#endif
    R"(
  ret
  .cfi_endproc
  .size heapsoak_call_below, . - heapsoak_call_below
  .popsection
)");

namespace heapsoak::probe {
namespace {

struct SideStack {
  alignas(16) std::array<char, 64 * 1024 - 16> bytes;
  std::atomic<bool> is_taken;
};

// Only those that are in use at once ever become resident.
constinit std::array<SideStack, 32> side_stacks{};

}  // namespace

void call_on_side_stack(void (*work)(const void*), const void* context) {
  if (!sandbox::allows(sandbox::sampling)) return work(context);
  for (SideStack& stack : side_stacks) {
    if (stack.is_taken.exchange(true, std::memory_order_acquire)) continue;
    // A collector's signal handler would scan from this stack to the thread's own.
    const std::uint64_t all = ~std::uint64_t{0};
    std::uint64_t before = 0;
    ::syscall(SYS_rt_sigprocmask, long{SIG_SETMASK}, &all, &before, sizeof all);
    heapsoak_call_below(context, work, stack.bytes.data() + stack.bytes.size());
    stack.is_taken.store(false, std::memory_order_release);
    ::syscall(SYS_rt_sigprocmask, long{SIG_SETMASK}, &before, nullptr, sizeof all);
    return;
  }
  work(context);
}

}  // namespace heapsoak::probe
