// Samples a PHP process's blocks by the line of script that was running, and has it walk its heap now and
// then.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>

#include "base/clock.hpp"
#include "probe/moments/moment.hpp"
#include "probe/moments/php_state.hpp"
#include "probe/profile_request.hpp"
#include "probe/sampled_blocks.hpp"
#include "probe/spin_lock.hpp"
#include "probe/unwinding/unwind.hpp"

namespace heapsoak::probe {
namespace {

constexpr std::uint64_t bytes_between_samples = 4096;

struct Line {
  std::array<char, 120> place;
  std::int64_t live_bytes;
};

struct Next {
  void* (*malloc)(std::size_t);
  void* (*calloc)(std::size_t, std::size_t);
  void* (*realloc)(void*, std::size_t);
  void (*free)(void*);
};

constinit Next next{};
constinit PhpState php;
const char* (*running_file)();
std::uint32_t (*running_line)();
int (*evaluate)(const char* code, void* result, const char* name);
constinit std::array<char, PATH_MAX> folder{};  // empty unless this is a PHP that is to be profiled
constinit std::array<char, PATH_MAX + 64> walk_code{};
Duration interval{};
Duration born{};
Duration next_profile{};
Duration next_walk{};

constinit SpinLock lock;
SampledBlocks sampled;
constinit std::array<Line, 1 << 13> lines{};
std::uint64_t random = 1;
std::int64_t until_sample = 0;
bool is_walking = false;

template <typename Function>
bool find_in(void* where, Function& function, const char* name) {
  function = reinterpret_cast<Function>(::dlsym(where, name));
  return function != nullptr;
}

const Next& real() {
  if (next.free != nullptr) return next;
  find_in(RTLD_NEXT, next.malloc, "malloc");
  find_in(RTLD_NEXT, next.calloc, "calloc");
  find_in(RTLD_NEXT, next.realloc, "realloc");
  find_in(RTLD_NEXT, next.free, "free");
  return next;
}

[[gnu::constructor]] void find_php() {
  const char* target = std::getenv(profile_request::folder_variable);
  const char* seconds = std::getenv(profile_request::interval_variable);
  const char* script = std::getenv(profile_request::php_script_variable);
  if (target == nullptr || seconds == nullptr || script == nullptr) return;
  if (php.bind() && find_in(RTLD_DEFAULT, running_file, "zend_get_executed_filename") &&
      find_in(RTLD_DEFAULT, running_line, "zend_get_executed_lineno") &&
      find_in(RTLD_DEFAULT, evaluate, "zend_eval_string")) {
    std::snprintf(folder.data(), folder.size(), "%s", target);
    std::snprintf(walk_code.data(), walk_code.size(), "include <<<'PATH'\n%s\nPATH;", script);
    interval = Duration(static_cast<std::int64_t>(std::atof(seconds) * 1e9));
    born = monotonic_now();
    next_walk = born + 9 * interval;
  }
  while (::dlerror() != nullptr) continue;
}

// A file of a package goes by the package's name.
Line* running_place() {
  Line wanted{};
  const char* file = running_file();
  const char* name = std::strrchr(file, '/') != nullptr ? std::strrchr(file, '/') + 1 : file;
  const char* package = std::strstr(file, "/vendor/");
  package = package != nullptr ? package + std::strlen("/vendor/") : "";
  const auto length = static_cast<int>(std::strcspn(package, "/"));
  std::snprintf(wanted.place.data(), wanted.place.size(), "%.*s%s%.80s:%u", std::min(length, 24), package,
                length > 0 ? "/" : "", name, running_line());
  std::uint64_t hash = 0;
  for (const char letter : wanted.place) hash = mix(hash, letter);
  for (int tried = 0; tried < 64; ++tried) {
    Line& line = lines[(hash + tried) % lines.size()];
    if (line.place.front() == '\0') line = wanted;
    if (line.place == wanted.place) return &line;
  }
  return nullptr;
}

void write_profile() {
  std::array<char, PATH_MAX + 32> path{};
  std::array<char, PATH_MAX + 64> draft{};
  std::snprintf(path.data(), path.size(), "%s/%d", folder.data(), ::getpid());
  std::snprintf(draft.data(), draft.size(), "%s.new", path.data());
  const int file = ::open(draft.data(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
  if (file < 0) return;
  for (const Line& line : lines) {
    std::array<char, 160> text{};
    const int length = line.live_bytes > 0 ? std::snprintf(text.data(), text.size(), "%ld\t%s\n",
                                                           line.live_bytes, line.place.data())
                                           : 0;
    if (length > 0 && ::write(file, text.data(), length) < 0) break;
  }
  ::close(file);
  ::rename(draft.data(), path.data());
}

void forget(void* block) {
  const auto address = reinterpret_cast<std::uintptr_t>(block);
  if (folder.front() == '\0' || block == nullptr || !sampled.holds(address)) return;
  const std::lock_guard guard(lock);
  if (const std::optional<SampledBlock> gone = sampled.take(address))
    lines[gone->stack].live_bytes -= gone->bytes;
}

void* note(void* block, std::size_t size) {
  if (folder.front() == '\0' || block == nullptr || !php.runs_script() || is_walking) return block;
  until_sample -= static_cast<std::int64_t>(size);
  if (until_sample > 0 && size < bytes_between_samples) return block;
  random = mix(random, 1);
  until_sample = static_cast<std::int64_t>(random % (2 * bytes_between_samples));
  const int callers_errno = errno;
  if (Line* line = running_place()) {
    const auto bytes = static_cast<std::int64_t>(std::max(size, bytes_between_samples));
    const std::lock_guard guard(lock);
    if (sampled.put({reinterpret_cast<std::uintptr_t>(block),
                     {bytes, static_cast<std::uint64_t>(line - lines.data())}}))
      line->live_bytes += bytes;
  }
  if (monotonic_now() >= next_profile) {
    next_profile = monotonic_now() + interval;
    write_profile();
  }
  errno = callers_errno;
  return block;
}

}  // namespace

void at_moment(Moment) {
  if (folder.front() == '\0' || !php.runs_script() || monotonic_now() < next_walk ||
      std::exchange(is_walking, true))
    return;
  const int callers_errno = errno;
  evaluate(walk_code.data(), nullptr, "heapsoak");
  next_walk = monotonic_now() + (monotonic_now() - born) / 2;
  is_walking = false;
  errno = callers_errno;
}

}  // namespace heapsoak::probe

#pragma GCC visibility push(default)
extern "C" {

void* malloc(size_t size) noexcept {
  return heapsoak::probe::note(heapsoak::probe::real().malloc(size), size);
}

void* calloc(size_t count, size_t size) noexcept {
  return heapsoak::probe::note(heapsoak::probe::real().calloc(count, size), count * size);
}

void* realloc(void* block, size_t size) noexcept {
  heapsoak::probe::forget(block);
  return heapsoak::probe::note(heapsoak::probe::real().realloc(block, size), size);
}

void free(void* block) noexcept {
  heapsoak::probe::forget(block);
  heapsoak::probe::real().free(block);
}

}  // extern "C"
#pragma GCC visibility pop
