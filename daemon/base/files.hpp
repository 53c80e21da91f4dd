#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace heapsoak {

namespace fs = std::filesystem;

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// Throws an Error that names the file if it cannot be read or is longer than `max_bytes`.
std::string read_file(const fs::path& path, std::uint64_t max_bytes);

// For small files of the kernel's that may not exist.
std::optional<std::string> try_read_file(const fs::path& path, std::uint64_t max_bytes = 16 << 20);

// A file that takes its name only once it is whole, and otherwise leaves nothing. A device or a pipe is
// written in place. Failures are Errors.
class DraftFile {
 public:
  explicit DraftFile(fs::path path);
  DraftFile(const DraftFile&) = delete;
  ~DraftFile();

  const fs::path& path() const { return path_; }
  // A further one each time.
  Descriptor descriptor() const;
  void publish();

 private:
  fs::path path_;
  fs::path draft_;  // empty if it is written in place
  Descriptor file_;
  bool has_name_ = false;
};

// Readers see the old content or the new, never a part.
void replace_file(const fs::path& path, std::string_view content);

// False, with errno set, if the descriptor did not take it all.
bool write_all(int descriptor, std::string_view bytes);

// A file that lives in memory, for handing to a child.
Descriptor make_memory_file(const char* name);

}  // namespace heapsoak
