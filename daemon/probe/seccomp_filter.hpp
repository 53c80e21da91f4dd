#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <span>

// Runs a seccomp filter as the kernel would, to learn its answer without making the call.
namespace heapsoak::probe {

inline std::uint32_t filter_arithmetic(unsigned operation, std::uint32_t left, std::uint32_t right) {
  switch (operation) {
    case BPF_ADD:
      return left + right;
    case BPF_SUB:
      return left - right;
    case BPF_MUL:
      return left * right;
    case BPF_DIV:
      return right != 0 ? left / right : 0;
    case BPF_AND:
      return left & right;
    case BPF_OR:
      return left | right;
    case BPF_XOR:
      return left ^ right;
    case BPF_LSH:
      return left << (right & 31);
    case BPF_RSH:
      return left >> (right & 31);
    default:
      return -left;
  }
}

inline std::uint32_t filter_jump(const sock_filter& step, std::uint32_t left, std::uint32_t right) {
  const unsigned test = BPF_OP(step.code);
  if (test == BPF_JA) return step.k;
  const bool holds = test == BPF_JEQ   ? left == right
                     : test == BPF_JGT ? left > right
                     : test == BPF_JGE ? left >= right
                                       : (left & right) != 0;
  return holds ? step.jt : step.jf;
}

// The kernel must have accepted the filter, which proves its offsets and jumps.
inline std::uint32_t run_filter(std::span<const sock_filter> filter, const seccomp_data& call) {
  std::uint32_t value = 0;
  std::uint32_t index = 0;
  std::array<std::uint32_t, BPF_MEMWORDS> memory{};
  const auto load = [&](const sock_filter& step) {
    std::uint32_t word = BPF_MODE(step.code) == BPF_LEN ? sizeof call : step.k;
    if (BPF_MODE(step.code) == BPF_ABS)
      std::memcpy(&word, reinterpret_cast<const char*>(&call) + step.k, sizeof word);
    return BPF_MODE(step.code) == BPF_MEM ? memory[step.k] : word;
  };
  for (std::size_t at = 0; at < filter.size(); ++at) {
    const sock_filter& step = filter[at];
    const unsigned kind = BPF_CLASS(step.code);
    const std::uint32_t operand = BPF_SRC(step.code) == BPF_X ? index : step.k;
    if (kind == BPF_RET) return BPF_RVAL(step.code) == BPF_A ? value : step.k;
    if (kind == BPF_LD || kind == BPF_LDX) (kind == BPF_LD ? value : index) = load(step);
    if (kind == BPF_ST || kind == BPF_STX) memory[step.k] = kind == BPF_ST ? value : index;
    if (kind == BPF_ALU) value = filter_arithmetic(BPF_OP(step.code), value, operand);
    if (kind == BPF_JMP) at += filter_jump(step, value, operand);
    if (kind == BPF_MISC) value = index = BPF_MISCOP(step.code) == BPF_TAX ? value : index;
  }
  return SECCOMP_RET_KILL_PROCESS;
}

// True if the call would be made, or would just fail.
inline bool is_harmless(std::span<const sock_filter> filter, const seccomp_data& call) {
  const std::uint32_t action = run_filter(filter, call) & SECCOMP_RET_ACTION_FULL;
  return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG || action == SECCOMP_RET_ERRNO;
}

}  // namespace heapsoak::probe
