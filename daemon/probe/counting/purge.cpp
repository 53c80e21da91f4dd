#include "probe/counting/purge.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <cerrno>
#include <cstdlib>

#include "probe/hooks/side_stack.hpp"

namespace heapsoak::probe {
namespace {

// By bare system calls, which are no cancellation points.
Figure own_resident_bytes() {
  std::array<char, 128> text{};
  const long file = ::syscall(SYS_openat, long{AT_FDCWD}, "/proc/self/statm", long{O_RDONLY | O_CLOEXEC});
  if (file < 0) return {};
  const long length = ::syscall(SYS_read, file, text.data(), text.size() - 1);
  ::syscall(SYS_close, file);
  char* after_size = text.data();
  std::strtoll(text.data(), &after_size, 10);
  return length > 0 ? Figure(std::strtoll(after_size, nullptr, 10) * ::getpagesize()) : Figure();
}

}  // namespace

// It is measured here, since the program may take the memory again at once.
void purge_now() {
  PurgeRequest& request = process.region->purge;
  auto asked = PurgeRequest::Stage::asked;
  if (!owns_region() || !request.stage.compare_exchange_strong(asked, PurgeRequest::Stage::begun)) return;
  request.returned_bytes = {};
  if (process.purge != nullptr && sandbox::allows(sandbox::no_filter)) {
    const int callers_errno = errno;
    on_side_stack([&] {
      const Figure before = own_resident_bytes();
      process.purge();
      const Figure after = own_resident_bytes();
      if (before && after) request.returned_bytes = std::max<std::int64_t>(0, *before - *after);
    });
    errno = callers_errno;
  }
  request.stage = PurgeRequest::Stage::done;
}

}  // namespace heapsoak::probe
