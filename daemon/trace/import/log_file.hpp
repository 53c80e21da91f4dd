#pragma once

#include <memory>

#include "base/files.hpp"

struct archive;

namespace heapsoak::trace {

// The lines of a text file, which may be compressed, or the one file of a zip or tar archive.
class LogFile {
 public:
  // `name` is for messages. Any function throws an Error that starts with it.
  LogFile(int file, std::string name);

  // Without its end, and good until the next call. Nothing after the last.
  std::optional<std::string_view> next_line();
  std::uint64_t line_number() const { return line_number_; }

 private:
  [[noreturn]] void reject() const;
  bool open_next_file();
  bool read_more();

  std::string name_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  bool has_more_ = false;
  std::string text_;
  std::size_t start_ = 0;  // of the next line
  std::uint64_t line_number_ = 0;
  std::int64_t unpacked_bytes_ = 0;
};

}  // namespace heapsoak::trace
