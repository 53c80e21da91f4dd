#include "probe/built_in/moved_code.hpp"

#include <algorithm>
#include <cstring>
#include <initializer_list>

namespace heapsoak::probe {
namespace {

using Byte = std::uint8_t;

struct Instruction {
  std::size_t size = 0;         // 0 if it is not known
  std::size_t distance_at = 0;  // of four bytes that are relative to its end, if it has any
  bool is_short_branch = false;
};

bool is_one_of(Byte code, std::initializer_list<Byte> codes) {
  return std::ranges::find(codes, code) != codes.end();
}

// `at` is the place of the byte that says which operands it has.
Instruction with_operands(const Byte* code, std::size_t at, std::size_t constant_size) {
  const int mode = code[at] >> 6;
  const int base = code[at++] & 7;
  if (mode == 0 && base == 5) return {at + 4 + constant_size, at};
  const bool has_no_base = mode != 3 && base == 4 && (code[at++] & 7) == 5;
  return {at + (mode == 1 ? 1 : mode == 2 || (mode == 0 && has_no_base) ? 4 : 0) + constant_size};
}

// Only what compilers put at the start of a function.
Instruction decode(const Byte* code) {
  std::size_t at = 0;
  std::size_t word = 4;
  for (; at < 4 && is_one_of(code[at], {0x2e, 0x3e, 0x64, 0x66, 0xf2, 0xf3}); ++at)
    word = code[at] == 0x66 ? 2 : word;
  const bool is_wide = (code[at] & 0xf8) == 0x48;
  if ((code[at] & 0xf0) == 0x40) ++at;
  const Byte first = code[at++];
  if (first == 0x0f) {
    const Byte second = code[at++];
    if ((second & 0xf0) == 0x80) return {at + 4, at};
    const bool is_known = (second & 0xf0) == 0x40 ||
                          is_one_of(second, {0x10, 0x11, 0x1e, 0x1f, 0x28, 0x29, 0x57, 0x6e, 0x6f, 0x7e, 0x7f,
                                             0xaf, 0xb6, 0xb7, 0xbc, 0xbd, 0xbe, 0xbf, 0xef});
    return is_known ? with_operands(code, at, 0) : Instruction{};
  }
  if ((first & 0xf0) == 0x50 || is_one_of(first, {0x90, 0xc3})) return {at};
  if ((first & 0xf0) == 0x70 || first == 0xeb) return {at == 1 ? 2U : 0U, 0, true};
  if (is_one_of(first, {0xe8, 0xe9})) return {at + 4, at};
  if ((first & 0xf8) == 0xb8) return {at + (is_wide ? 8 : word)};
  if (is_one_of(first, {0x05, 0x25, 0x2d, 0x3d, 0xa9})) return {at + word};
  if ((first < 0x40 && (first & 7) < 4) || (first >= 0x84 && first <= 0x8b) ||
      is_one_of(first, {0x63, 0x8d, 0xd1, 0xd3, 0xff}))
    return with_operands(code, at, 0);
  if (is_one_of(first, {0x6b, 0x80, 0x83, 0xc0, 0xc1, 0xc6})) return with_operands(code, at, 1);
  if (is_one_of(first, {0x69, 0x81, 0xc7})) return with_operands(code, at, word);
  if (is_one_of(first, {0xf6, 0xf7}))
    return with_operands(code, at, (code[at] & 0x38) != 0 ? 0 : first == 0xf6 ? 1 : word);
  return {};
}

void write_distance(Byte* at, const Byte* end_of_instruction, const void* target) {
  const auto distance = static_cast<std::int32_t>(static_cast<const Byte*>(target) - end_of_instruction);
  std::memcpy(at, &distance, sizeof distance);
}

}  // namespace

void write_jump(Byte* at, const void* target) {
  *at = 0xe9;
  write_distance(at + 1, at + jump_size, target);
}

bool move_start(std::span<const Byte> function, Byte* into) {
  const Byte* from = function.data();
  while (from < function.data() + jump_size) {
    const Instruction next = decode(from);
    const Byte* end = from + next.size;
    if (next.size == 0 || end > function.data() + function.size()) return false;
    if (next.is_short_branch) {
      const Byte* target = end + static_cast<std::int8_t>(from[1]);
      if (target > function.data() && target < function.data() + jump_size) return false;
      // The long form of a condition is one byte longer than a jump.
      const bool is_conditional = *from != 0xeb;
      if (is_conditional) *into++ = 0x0f;
      write_jump(into, target);
      if (is_conditional) *into = *from + 0x10;
      into += jump_size;
    } else {
      std::memcpy(into, from, next.size);
      if (std::int32_t distance = 0; next.distance_at != 0) {
        std::memcpy(&distance, from + next.distance_at, sizeof distance);
        write_distance(into + next.distance_at, into + next.size, end + distance);
      }
      into += next.size;
    }
    from = end;
  }
  write_jump(into, from);
  return true;
}

}  // namespace heapsoak::probe
