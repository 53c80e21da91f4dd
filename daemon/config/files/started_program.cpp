#include "config/files/started_program.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstring>

#include "base/living_thread.hpp"
#include "base/text.hpp"
#include "config/files/find_process.hpp"

namespace heapsoak {
namespace {

// The kernel leaves it above the environment, where a program that sets its title does not write.
fs::path path_given_to_exec(const fs::path& process) {
  const std::string vector = try_read_file(process / "auxv").value_or("");
  for (std::size_t at = 0; at + sizeof(Elf64_auxv_t) <= vector.size(); at += sizeof(Elf64_auxv_t)) {
    Elf64_auxv_t entry{};
    std::memcpy(&entry, &vector[at], sizeof entry);
    if (entry.a_type != AT_EXECFN) continue;
    const Descriptor memory(::open((process / "mem").c_str(), O_RDONLY | O_CLOEXEC));
    std::array<char, PATH_MAX + 1> text{};
    if (::pread(memory.get(), text.data(), PATH_MAX, static_cast<off_t>(entry.a_un.a_val)) > 0)
      return text.data();
  }
  return {};
}

// Its links are followed as the process would follow them, which may be in a container.
fs::path end_of_links(const fs::path& process, const fs::path& path) {
  const Descriptor root(::open((process / "root").c_str(), O_PATH | O_CLOEXEC));
  open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  Descriptor file(static_cast<int>(::syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how)));
  // Before Linux 5.6.
  if (!file && errno == ENOSYS)
    file = Descriptor(::openat(root.get(), path.relative_path().c_str(), O_PATH | O_CLOEXEC));
  std::error_code none;
  return printable(fs::read_symlink(fmt::format("/proc/self/fd/{}", file.get()), none).native());
}

}  // namespace

fs::path started_program_of(pid_t pid) {
  const fs::path process = fmt::format("/proc/{}", living_thread_of(pid));
  fs::path program = program_of(pid);
  const fs::path given = path_given_to_exec(process);
  if (program.empty() || given.empty()) return program;
  std::error_code refused;
  // A relative path may be from a folder that it has left. That of a script leads to no program.
  for (const fs::path& path :
       {fs::read_symlink(process / "cwd", refused) / given, program.parent_path() / given.filename()}) {
    if (end_of_links(process, path.lexically_normal()) == program)
      return printable(path.lexically_normal().native());
  }
  return program;
}

}  // namespace heapsoak
