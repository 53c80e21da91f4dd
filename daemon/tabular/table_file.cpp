#include "tabular/table_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "tabular/decode.hpp"

namespace heapsoak {

std::string read_table_file(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_errno("{}: cannot read", path.string());
  const auto require_size = [&](std::uint64_t bytes) {
    if (bytes > most_table_bytes)
      fail("{}: the file is larger than the limit of {}", path.string(), format_bytes(most_table_bytes));
  };
  std::error_code is_pipe;
  if (const std::uint64_t bytes = fs::file_size(path, is_pipe); !is_pipe) require_size(bytes);
  std::string content;
  std::size_t line_start = 0;
  std::array<char, 64 * kib> buffer;
  for (ssize_t got = 0; (got = ::read(file.get(), buffer.data(), buffer.size())) != 0;) {
    if (got < 0) fail_errno("{}: cannot read", path.string());
    const std::string_view piece(buffer.data(), got);
    if (content.size() + std::min(piece.find_first_of("\r\n"), piece.size()) - line_start >
        most_table_line_bytes) {
      fail("{}: line {} is longer than the limit of {}", path.string(), std::ranges::count(content, '\n') + 1,
           format_bytes(most_table_line_bytes));
    }
    if (const std::size_t end = piece.find_last_of("\r\n"); end != std::string_view::npos)
      line_start = content.size() + end + 1;
    require_size(content.append(piece).size());
  }
  return content;
}

std::string decode_table(std::string_view bytes, const std::string& encoding) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0"))
    fail("this is a spreadsheet or a zip archive; save the table as CSV");
  if (bytes.starts_with("\x1F\x8B")) fail("this is compressed; unpack it with zcat");
  std::string text = decode_text(bytes, encoding);
  // Padding after a crash, and the end mark of DOS.
  text.erase(text.find_last_not_of(std::string_view("\0\x1A", 2)) + 1);
  if (text.find('\0') != std::string::npos)
    throw EncodingError(fmt::format("this is not a text file in {}: it holds zero bytes", encoding));
  return text;
}

}  // namespace heapsoak
