#include "trace/import/log_file.hpp"

#include <archive.h>
#include <archive_entry.h>

#include "base/error.hpp"
#include "base/units.hpp"

namespace heapsoak::trace {
namespace {

constexpr std::size_t piece_bytes = 64 * kib;
// heaptrack has the program's whole command on one line.
constexpr std::size_t most_line_bytes = 4 * mib;
// Real logs pack to about a tenth or a hundredth. A short one may do far better.
constexpr std::int64_t most_expansion = 1000;
constexpr std::int64_t bytes_at_any_expansion = 16 * mib;

}  // namespace

LogFile::LogFile(int file, std::string name)
    : name_(std::move(name)), archive_(::archive_read_new(), ::archive_read_free) {
  // By name, since some of the others would start a program.
  for (const auto support : {::archive_read_support_filter_gzip, ::archive_read_support_filter_bzip2,
                             ::archive_read_support_filter_xz, ::archive_read_support_filter_zstd,
                             ::archive_read_support_filter_lz4, ::archive_read_support_format_zip,
                             ::archive_read_support_format_tar, ::archive_read_support_format_empty,
                             ::archive_read_support_format_raw})
    support(archive_.get());
  if (::archive_read_open_fd(archive_.get(), file, piece_bytes) != ARCHIVE_OK) reject();
  has_more_ = open_next_file();
}

void LogFile::reject() const {
  const char* cause = ::archive_error_string(archive_.get());
  fail("{}: cannot unpack it{}: {}", name_,
       line_number_ > 0 ? fmt::format(" after line {}", line_number_) : "",
       cause != nullptr ? cause : "it is damaged");
}

bool LogFile::open_next_file() {
  while (true) {
    archive_entry* entry = nullptr;
    const int status = ::archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return false;
    if (status < ARCHIVE_WARN || status == ARCHIVE_RETRY) reject();
    const char* path = ::archive_entry_pathname(entry);
    // macOS adds a hidden file for each that it packs.
    const bool is_hidden = path != nullptr && fs::path(path).filename().native().starts_with("._");
    if (::archive_entry_filetype(entry) == AE_IFREG && !is_hidden) return true;
  }
}

bool LogFile::read_more() {
  if (!has_more_) return false;
  text_.erase(0, std::exchange(start_, 0));
  const std::size_t kept = text_.size();
  if (kept > most_line_bytes)
    fail("{}:{}: the line is longer than the limit of {}", name_, line_number_ + 1,
         format_bytes(most_line_bytes));
  text_.resize(kept + piece_bytes);
  const la_ssize_t got = ::archive_read_data(archive_.get(), &text_[kept], piece_bytes);
  if (got < 0) reject();
  text_.resize(kept + got);
  unpacked_bytes_ += got;
  if (unpacked_bytes_ >
      bytes_at_any_expansion + most_expansion * ::archive_filter_bytes(archive_.get(), -1)) {
    fail(
        "{}: it unpacks to more than the limit of {} times its size; if it is a real log, unpack it into a pipe, and import -",
        name_, format_count(most_expansion));
  }
  has_more_ = got > 0;
  if (!has_more_ && open_next_file()) fail("{} holds more than one file; unpack the one to import", name_);
  return has_more_;
}

std::optional<std::string_view> LogFile::next_line() {
  std::size_t end = text_.find('\n', start_);
  while (end == std::string::npos && read_more()) end = text_.find('\n', start_);
  if (start_ >= text_.size()) return std::nullopt;
  std::string_view line = std::string_view(text_).substr(start_, end - start_);
  start_ = std::min(start_ + line.size() + 1, text_.size());
  if (++line_number_ == 1 && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  return line;
}

}  // namespace heapsoak::trace
