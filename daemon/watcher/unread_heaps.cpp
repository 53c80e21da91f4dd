#include "watcher/unread_heaps.hpp"

#include <fmt/format.h>
#include <linux/capability.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/proc.hpp"
#include "base/units.hpp"

namespace heapsoak {

UnreadCause cause_of_refusal() {
  const std::string status = try_read_file("/proc/self/status").value_or("");
  const std::uint64_t held =
      std::stoull(std::string(proc_field(status, "CapEff").value_or("0")), nullptr, 16);
  const auto has = [&](int capability) { return (held >> capability & 1) != 0; };
  return has(CAP_SYS_PTRACE) && (has(CAP_DAC_READ_SEARCH) || has(CAP_DAC_OVERRIDE))
             ? UnreadCause::forbidden
             : UnreadCause::lacks_rights;
}

std::string describe(const UnreadHeap& heap) {
  constexpr std::string_view remedy = "To tell a leak from fragmentation, run a copy under `heapsoak exec`";
  switch (heap.cause) {
    case UnreadCause::lacks_rights:
      return fmt::format(
          "heapsoak may not read its memory. To read it, run heapsoak {}with CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH",
          ::geteuid() == 0 ? "" : "as root, or ");
    case UnreadCause::forbidden:
      return "the kernel refuses to show its memory, though heapsoak has the capabilities. Look for a security "
             "module such as AppArmor or SELinux, or a user namespace around heapsoak";
    case UnreadCause::other_allocator:
      if (heap.allocator == "other")
        return "it is linked statically or has an allocator of its own, whose heap cannot be read";
      return fmt::format("it has {}, and only the heaps of glibc and jemalloc can be read from outside. {}",
                         heap.allocator, remedy);
    case UnreadCause::no_heap:
      return "it has taken no heap from glibc's allocator";
    case UnreadCause::unknown_layout:
      return fmt::format("its {} lays out the heap in a way that is unknown to heapsoak. {}", heap.allocator,
                         remedy);
    case UnreadCause::in_parts:
      return fmt::format(
          "glibc could not extend its main heap in one piece, and keeps no list of the parts. {}", remedy);
    case UnreadCause::swapped_out:
      return "a part of it is swapped out, and reading would bring that back";
    case UnreadCause::inconsistent:
      return "its lists of free chunks failed their checks: it changes faster than they can be followed, or is damaged";
    case UnreadCause::out_of_time:
      return "reading it took longer than a look may last. The first look has the least time, so watch for longer";
  }
  return "";
}

void UnreadHeaps::add_process(const std::optional<UnreadHeap>& unread, std::int64_t anonymous_bytes) {
  const auto add_to = [&](Weight& weight) {
    weight = {weight.bytes + anonymous_bytes, weight.processes + 1};
  };
  add_to(all_);
  // What such a process has is rightly shown as outside the heap.
  if (unread && unread->cause != UnreadCause::no_heap) add_to(unread_[*unread]);
}

std::optional<UnreadHeap> UnreadHeaps::main_obstacle() const {
  // Processes whose heaps can never be read, such as a shell around a server, may have this much.
  const std::int64_t negligible = std::max<std::int64_t>(all_.bytes / 5, 4 * mib);
  std::int64_t bytes = 0;
  for (const auto& [heap, weight] : unread_) bytes += weight.bytes;
  std::optional<UnreadHeap> heaviest;
  for (const auto& [heap, weight] : unread_) {
    // One that is read only at times would make the sum jump, however small it is.
    const bool matters = bytes > negligible || may_pass(heap.cause);
    if (matters && (!heaviest || weight.bytes > unread_.at(*heaviest).bytes)) heaviest = heap;
  }
  return heaviest;
}

std::string UnreadHeaps::describe() const {
  const std::optional<UnreadHeap> obstacle = main_obstacle();
  if (!obstacle) return "";
  if (all_.processes == 1) return heapsoak::describe(*obstacle);
  return fmt::format("for {} of its {} processes, {}", format_count(unread_.at(*obstacle).processes),
                     format_count(all_.processes), heapsoak::describe(*obstacle));
}

}  // namespace heapsoak
