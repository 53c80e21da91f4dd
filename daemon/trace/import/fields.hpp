#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace heapsoak::trace {

// Why a line cannot be read. The importer adds its number.
struct BadLine : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Takes a line apart from the left, and skips blanks. What is asked for and is not there is a BadLine.
class Fields {
 public:
  explicit Fields(std::string_view line) : rest_(line) {}

  // True if the text comes next, and then takes it.
  bool take(std::string_view text);
  void expect(std::string_view text);
  void expect_end();
  bool at_end();
  bool at_digit();

  // Letters, digits and underscores.
  std::string_view word();
  // `what` is as "a size". In base 16 it may start with 0x.
  std::uint64_t number(std::string_view what, int base = 10);
  std::uint64_t address();

  std::string_view rest() const { return rest_; }

 private:
  void skip_blanks();
  [[noreturn]] void reject(std::string_view wanted) const;

  std::string_view rest_;
};

// Both saturate. The logarithm is rounded up, as memalign does.
std::uint64_t array_size(std::uint64_t count, std::uint64_t size);
std::uint8_t alignment_bits_of(std::uint64_t alignment);

}  // namespace heapsoak::trace
