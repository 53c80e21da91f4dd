#include "base/namespaces.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/proc.hpp"

namespace heapsoak {

pid_t inner_id_of(pid_t pid) {
  const std::string status = try_read_file(fmt::format("/proc/{}/status", pid)).value_or("");
  const std::string ids(proc_field(status, "NSpid").value_or(""));
  return std::atoi(ids.c_str() + (ids.find_last_of(" \t") + 1));
}

fs::path root_of(pid_t pid) { return fmt::format("/proc/{}/root", pid); }

FileInRoot::FileInRoot(const fs::path& root, const fs::path& path) {
  const Descriptor folder(::open(root.c_str(), O_PATH | O_CLOEXEC));
  open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
  file_ = Descriptor(static_cast<int>(::syscall(SYS_openat2, folder.get(), path.c_str(), &how, sizeof how)));
}

fs::path FileInRoot::path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

}  // namespace heapsoak
