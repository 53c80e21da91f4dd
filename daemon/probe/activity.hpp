#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>

// What a program does beside allocating. All is valid as zeroed memory.
namespace heapsoak::probe {

// On the connections that it has accepted.
struct Served {
  std::atomic<std::int64_t> connections;
  std::atomic<std::int64_t> bytes;
  std::atomic<std::int64_t> replies;  // that begin as those of HTTP/1 do
  std::atomic<std::int64_t> error_replies;
};

// The latest files that it has opened for writing or has renamed. One may be overwritten while it is read,
// and then names a file that is not there.
struct WrittenFiles {
  struct Entry {
    int folder;  // the descriptor that the path is relative to, or one of the two below
    std::array<char, 252> path;
  };
  static constexpr int working_folder = -100;  // AT_FDCWD
  static constexpr int shared_memory_folder = -1;

  std::atomic<std::uint32_t> begun;
  std::atomic<std::uint32_t> count;
  std::array<Entry, 128> latest;

  void add(int folder, const char* path) {
    const std::size_t length = std::strlen(path);
    if (length >= sizeof(Entry::path)) return;
    Entry& entry = latest[begun++ % latest.size()];
    entry.folder = folder;
    std::memcpy(entry.path.data(), path, length + 1);
    ++count;
  }
};

struct Activity {
  alignas(64) Served served;
  alignas(64) std::atomic<std::int64_t> files_opened;  // outside the system's own folders
  WrittenFiles written_files;
};

// The lowest that the settled live bytes have been since a watcher last took it.
class LowPoint {
 public:
  void note(std::int64_t bytes) {
    const std::int64_t marked = 2 * bytes + 1;
    const std::int64_t lowest = marked_.load(std::memory_order_relaxed);
    if (lowest == 0 || marked < lowest) marked_.store(marked, std::memory_order_relaxed);
  }
  // `present` if they have not been lower.
  std::int64_t take(std::int64_t present) const {
    const std::int64_t lowest = marked_.exchange(0, std::memory_order_relaxed);
    return lowest != 0 && lowest / 2 < present ? lowest / 2 : present;
  }

 private:
  mutable std::atomic<std::int64_t> marked_;
};

}  // namespace heapsoak::probe
