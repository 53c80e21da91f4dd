#include "inspect/guard_pages.hpp"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/proc.hpp"
#include "inspect/page_map.hpp"

namespace heapsoak {
namespace {

class GuardFinder {
 public:
  GuardFinder(const fs::path& process, GuardSign sign)
      : page_map_(::open((process / "pagemap").c_str(), O_RDONLY | O_CLOEXEC)),
        sign_(sign),
        has_nothing_swapped_(sign == GuardSign::as_swapped_page &&
                             proc_bytes(try_read_file(process / "status").value_or(""), "VmSwap") == 0) {}

  bool starts_with_guard(const MemoryArea& area) const {
    return area.device == 0 && area.name.empty() && area.permissions.starts_with("rw") &&
           area.size() > smallest_stack && is_guard(area, entries_from(area.range.begin, 1).front());
  }

  // Each stack runs from its guard, which can have several pages, to the next.
  void add_stacks(MemoryArea area, std::vector<MemoryArea>& areas) const {
    constexpr std::uintptr_t pages_at_once = 4096;
    bool follows_guard = true;
    for (std::uintptr_t at = area.range.begin; at < area.range.end;) {
      for (const std::uint64_t entry :
           entries_from(at, std::min(pages_at_once, (area.range.end - at) / page_))) {
        if (is_guard(area, entry) && !follows_guard) {
          areas.emplace_back(area).range.end = at;
          area.range.begin = at;
        }
        follows_guard = is_guard(area, entry);
        at += page_;
      }
    }
    areas.push_back(area);
  }

 private:
  std::vector<std::uint64_t> entries_from(std::uintptr_t address, std::size_t count) const {
    std::vector<std::uint64_t> entries(count);
    page_map::read_entries(page_map_, address / page_, entries);
    return entries;
  }

  bool is_guard(const MemoryArea& area, std::uint64_t entry) const {
    if (sign_ == GuardSign::own_bit) return (entry & page_map::guard) != 0;
    const bool cannot_be_swapped = has_nothing_swapped_ || (area.resident > 0 && area.swapped == 0);
    return (entry & page_map::swapped) != 0 && cannot_be_swapped;
  }

  Descriptor page_map_;
  GuardSign sign_;
  bool has_nothing_swapped_;
  std::uintptr_t page_ = ::getpagesize();
};

}  // namespace

// Linux 6.15 gave them a bit of their own, which is never set where there are none.
GuardSign guard_sign_of_kernel(std::string_view release) {
  const auto is_of = [&](std::string_view series) { return release.starts_with(series); };
  return is_of("6.13.") || is_of("6.14.") ? GuardSign::as_swapped_page : GuardSign::own_bit;
}

GuardSign guard_sign_of_this_kernel() {
  utsname names{};
  ::uname(&names);
  return guard_sign_of_kernel(names.release);
}

void mark_guarded_stacks(const fs::path& process, std::span<MemoryArea> areas, GuardSign sign) {
  const GuardFinder finder(process, sign);
  for (MemoryArea& area : areas) {
    if (area.kind == AreaKind::anonymous && finder.starts_with_guard(area)) area.kind = AreaKind::stack;
  }
}

std::vector<MemoryArea> with_stacks_apart(const fs::path& process, std::vector<MemoryArea> areas,
                                          GuardSign sign) {
  const GuardFinder finder(process, sign);
  std::vector<MemoryArea> apart;
  for (MemoryArea& area : areas) {
    if (finder.starts_with_guard(area)) {
      area.kind = AreaKind::stack;
      finder.add_stacks(area, apart);
    } else {
      apart.push_back(area);
    }
  }
  return apart;
}

}  // namespace heapsoak
