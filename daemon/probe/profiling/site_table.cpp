#include "probe/profiling/site_table.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "probe/profile_request.hpp"
#include "probe/sampled_blocks.hpp"
#include "probe/spin_lock.hpp"
#include "probe/unwinding/unwind.hpp"

namespace heapsoak::probe::site_table {
namespace {

constexpr std::uint64_t bytes_between_samples = 4096;

struct Site {
  Frames frames;
  std::int64_t live_bytes;
};

constinit std::array<char, PATH_MAX> folder{};
Duration between_profiles{};
Duration next_profile{};
constinit SpinLock lock;
SampledBlocks sampled;
constinit std::array<Site, 1 << 13> sites{};
constinit thread_local std::uint64_t random = 1;
constinit thread_local std::int64_t until_sample = 0;

// Null if there is no room.
Site* site_of(const Frames& frames) {
  std::uint64_t hash = 0;
  for (const char letter : frames) hash = mix(hash, letter);
  for (int tried = 0; tried < 64; ++tried) {
    Site& site = sites[(hash + tried) % sites.size()];
    if (site.frames.front() == '\0') site.frames = frames;
    if (site.frames == frames) return &site;
  }
  return nullptr;
}

void write_profile() {
  std::array<char, PATH_MAX + 32> path{};
  std::array<char, PATH_MAX + 64> draft{};
  std::snprintf(path.data(), path.size(), "%s/%d-sites", folder.data(), ::getpid());
  std::snprintf(draft.data(), draft.size(), "%s.new", path.data());
  const int file = ::open(draft.data(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
  if (file < 0) return;
  for (const Site& site : sites) {
    if (site.live_bytes <= 0) continue;
    std::array<char, sizeof(Frames) + 32> line{};
    if (::write(file, line.data(),
                std::snprintf(line.data(), line.size(), "%ld\t%s\n", site.live_bytes, site.frames.data())) <
        0)
      break;
  }
  ::close(file);
  ::rename(draft.data(), path.data());
}

}  // namespace

bool open() {
  const char* target = std::getenv(profile_request::folder_variable);
  const char* seconds = std::getenv(profile_request::interval_variable);
  if (target == nullptr || seconds == nullptr) return false;
  std::snprintf(folder.data(), folder.size(), "%s", target);
  between_profiles = Duration(static_cast<std::int64_t>(std::atof(seconds) * 1e9));
  return true;
}

Duration interval() { return between_profiles; }

void note(const void* block, std::size_t size, void (*write_frames)(Frames&)) {
  if (block == nullptr) return;
  if (size < bytes_between_samples) {
    until_sample -= static_cast<std::int64_t>(size);
    if (until_sample > 0) return;
    random = mix(random, 1);
    until_sample += static_cast<std::int64_t>(random % (2 * bytes_between_samples));
  }
  const int callers_errno = errno;
  Frames frames{};
  write_frames(frames);
  const auto bytes = static_cast<std::int64_t>(std::max(size, bytes_between_samples));
  const std::lock_guard guard(lock);
  Site* site = frames.front() != '\0' ? site_of(frames) : nullptr;
  if (site != nullptr && sampled.put({reinterpret_cast<std::uintptr_t>(block),
                                      {bytes, static_cast<std::uint64_t>(site - sites.data())}}))
    site->live_bytes += bytes;
  if (monotonic_now() >= next_profile) {
    next_profile = monotonic_now() + between_profiles;
    write_profile();
  }
  errno = callers_errno;
}

void forget(const void* block) {
  const auto address = reinterpret_cast<std::uintptr_t>(block);
  if (block == nullptr || !sampled.holds(address)) return;
  const std::lock_guard guard(lock);
  if (const std::optional<SampledBlock> gone = sampled.take(address))
    sites[gone->stack].live_bytes -= gone->bytes;
}

}  // namespace heapsoak::probe::site_table
