#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heapsoak::series {

using Words = std::vector<std::string_view>;

inline constexpr std::string_view decimal_digits = "0123456789";

// As a terminal would show it: without colour codes, and with plain blanks.
std::string as_shown(std::string_view text);

// Between blanks.
Words words_in(std::string_view line);

bool is_digits(std::string_view text);
bool has_digit(std::string_view text);

// Its start, in quotes, for a message.
std::string excerpt(std::string_view text);

// Gives the lines of a text one by one, trimmed, and counts them.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  std::optional<std::string_view> next();
  std::size_t number() const { return number_; }
  std::size_t indent() const { return indent_; }
  std::size_t length() const { return length_; }
  // True for a last line that has no end, and so may be half written.
  bool is_unfinished() const { return is_unfinished_; }

 private:
  std::string_view rest_;
  std::size_t number_ = 0;
  std::size_t indent_ = 0;
  std::size_t length_ = 0;
  bool is_unfinished_ = false;
};

}  // namespace heapsoak::series
