#include "trace/import/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>

namespace heapsoak::trace {
namespace {

bool is_in_word(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

}  // namespace

void Fields::skip_blanks() {
  while (!rest_.empty() && (rest_.front() == ' ' || rest_.front() == '\t')) rest_.remove_prefix(1);
}

void Fields::reject(std::string_view wanted) const {
  throw BadLine(rest_.empty()
                    ? fmt::format("the line ends where {} should be", wanted)
                    : fmt::format("'{}' stands where {} should be",
                                  rest_.substr(0, std::min<std::size_t>(rest_.find(' '), 24)), wanted));
}

bool Fields::take(std::string_view text) {
  skip_blanks();
  if (!rest_.starts_with(text)) return false;
  rest_.remove_prefix(text.size());
  return true;
}

void Fields::expect(std::string_view text) {
  if (!take(text)) reject(fmt::format("'{}'", text));
}

void Fields::expect_end() {
  if (!at_end()) reject("the line's end");
}

bool Fields::at_end() {
  skip_blanks();
  return rest_.empty();
}

bool Fields::at_digit() { return !at_end() && rest_.front() >= '0' && rest_.front() <= '9'; }

std::string_view Fields::word() {
  skip_blanks();
  const std::string_view found(rest_.begin(), std::ranges::find_if_not(rest_, is_in_word));
  if (found.empty()) reject("a function's name");
  rest_.remove_prefix(found.size());
  return found;
}

std::uint64_t Fields::number(std::string_view what, int base) {
  skip_blanks();
  const bool has_prefix = base == 16 && (rest_.starts_with("0x") || rest_.starts_with("0X"));
  const char* const limit = rest_.data() + rest_.size();
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(rest_.data() + (has_prefix ? 2 : 0), limit, value, base);
  if (error != std::errc() || (end != limit && is_in_word(*end))) reject(what);
  rest_ = {end, limit};
  return value;
}

std::uint64_t Fields::address() { return take("(nil)") ? 0 : number("an address", 16); }

std::uint64_t array_size(std::uint64_t count, std::uint64_t size) {
  std::uint64_t bytes = 0;
  return __builtin_mul_overflow(count, size, &bytes) ? ~std::uint64_t{0} : bytes;
}

std::uint8_t alignment_bits_of(std::uint64_t alignment) {
  return static_cast<std::uint8_t>(alignment == 0 ? 0 : std::bit_width(alignment - 1));
}

}  // namespace heapsoak::trace
