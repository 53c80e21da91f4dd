#include "base/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>

#include "base/error.hpp"
#include "base/units.hpp"

namespace heapsoak {

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  const Descriptor old(std::exchange(number_, other.release()));
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

namespace {

std::string read_rest(const Descriptor& file, const fs::path& path, std::uint64_t max_bytes) {
  std::string content;
  std::array<char, 64 * kib> buffer;
  while (true) {
    const ssize_t got = ::read(file.get(), buffer.data(), buffer.size());
    if (got == 0) return content;
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) fail_errno("{}: cannot read", path.string());
    content.append(buffer.data(), got);
    if (content.size() > max_bytes) {
      fail("{}: the file is larger than the limit of {}", path.string(),
           format_bytes(static_cast<double>(max_bytes)));
    }
  }
}

}  // namespace

std::string read_file(const fs::path& path, std::uint64_t max_bytes) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_errno("{}: cannot read", path.string());
  return read_rest(file, path, max_bytes);
}

std::optional<std::string> try_read_file(const fs::path& path, std::uint64_t max_bytes) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // Files of /proc are often missing, and an exception costs more than reading one.
  if (!file) return std::nullopt;
  try {
    return read_rest(file, path, max_bytes);
  } catch (const Error&) {
    return std::nullopt;
  }
}

DraftFile::DraftFile(fs::path path) : path_(std::move(path)) {
  std::error_code missing;
  if (fs::exists(path_, missing) && !fs::is_regular_file(path_, missing)) {
    file_ = Descriptor(::open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    draft_ = fmt::format("{}.{}.tmp", path_.string(), ::getpid());
    // Not even a kill leaves a file that has no name, but not every file system has those.
    file_ = Descriptor(::open((draft_.parent_path() / ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666));
    has_name_ = !file_;
    if (has_name_) file_ = Descriptor(::open(draft_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  }
  if (!file_) fail_errno("{}: cannot write", path_.string());
}

DraftFile::~DraftFile() {
  if (has_name_) ::unlink(draft_.c_str());
}

Descriptor DraftFile::descriptor() const { return Descriptor(::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)); }

void DraftFile::publish() {
  if (draft_.empty()) return;
  if (!has_name_) {
    ::unlink(draft_.c_str());
    has_name_ = ::linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", file_.get()).c_str(), AT_FDCWD,
                         draft_.c_str(), AT_SYMLINK_FOLLOW) == 0;
  }
  if (!has_name_ || ::rename(draft_.c_str(), path_.c_str()) != 0)
    fail_errno("{}: cannot write", path_.string());
  has_name_ = false;
}

void replace_file(const fs::path& path, std::string_view content) {
  DraftFile draft(path);
  const Descriptor file = draft.descriptor();
  if (!write_all(file.get(), content)) fail_errno("{}: cannot write", path.string());
  draft.publish();
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

Descriptor make_memory_file(const char* name) {
  Descriptor file(::memfd_create(name, MFD_CLOEXEC));
  if (!file) fail_errno("cannot create a file in memory");
  return file;
}

}  // namespace heapsoak
