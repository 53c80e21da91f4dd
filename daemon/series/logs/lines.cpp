#include "series/logs/lines.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace heapsoak::series {

std::string as_shown(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  while (!text.empty()) {
    if (text.starts_with("\x1B[")) {
      text.remove_prefix(std::min(text.find_first_not_of("0123456789;?", 2), text.size() - 1) + 1);
      continue;
    }
    const bool is_blank = text.starts_with("\u00A0");
    shown += is_blank ? ' ' : text.front();
    text.remove_prefix(is_blank ? 2 : 1);
  }
  return shown;
}

Words words_in(std::string_view line) {
  Words words;
  for (std::size_t start = 0; (start = line.find_first_not_of(" \t", start)) != std::string_view::npos;
       start += words.back().size())
    words.push_back(line.substr(start, line.find_first_of(" \t", start) - start));
  return words;
}

std::optional<std::string_view> Lines::next() {
  if (rest_.empty()) return std::nullopt;
  const std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
  is_unfinished_ = line.size() == rest_.size();
  rest_.remove_prefix(line.size() + (is_unfinished_                                  ? 0
                                     : rest_.substr(line.size()).starts_with("\r\n") ? 2
                                                                                     : 1));
  ++number_;
  length_ = line.find_last_not_of(" \t") + 1;
  indent_ = std::min(line.find_first_not_of(" \t"), line.size());
  return trim(line);
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of(decimal_digits) == std::string_view::npos;
}

bool has_digit(std::string_view text) { return text.find_first_of(decimal_digits) != std::string_view::npos; }

std::string excerpt(std::string_view text) {
  std::size_t size = std::min<std::size_t>(text.size(), 60);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  std::string start(text.substr(0, size));
  std::ranges::replace(start, '\n', ' ');
  return "'" + start + (size < text.size() ? "...'" : "'");
}

}  // namespace heapsoak::series
