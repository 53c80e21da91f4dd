#include "inspect/memory_map.hpp"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <set>

#include "base/files.hpp"
#include "base/proc.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace heapsoak {
namespace {

constexpr std::array<std::pair<std::string_view, std::int64_t MemoryArea::*>, 4> sizes_of_area{
    {{"Rss", &MemoryArea::resident},
     {"Pss", &MemoryArea::proportional},
     {"Anonymous", &MemoryArea::anonymous},
     {"SwapPss", &MemoryArea::swapped}}};

// Takes a number, and the character after it.
std::uint64_t take_number(std::string_view& text, int base) {
  std::uint64_t number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number, base).ptr;
  text.remove_prefix(std::min<std::size_t>(end - text.data() + 1, text.size()));
  return number;
}

dev_t take_device(std::string_view& text, int base) {
  const std::uint64_t major = take_number(text, base);
  return makedev(major, take_number(text, base));
}

std::set<dev_t> find_memory_devices() {
  // The kernel's own tmpfs is in no list of mounts.
  struct stat own {};
  ::fstat(make_memory_file("heapsoak-device").get(), &own);
  std::set<dev_t> devices{own.st_dev};
  for (const std::string& mount : split(try_read_file("/proc/self/mountinfo").value_or(""), '\n')) {
    if (mount.find(" - tmpfs ") == std::string::npos) continue;
    const std::vector<std::string> fields = split(mount, ' ');
    std::string_view number = fields.at(2);
    devices.insert(take_device(number, 10));
  }
  return devices;
}

MemoryArea parse_heading(std::string_view line) {
  MemoryArea area{.range = {take_number(line, 16), take_number(line, 16)}, .permissions = line.substr(0, 4)};
  line.remove_prefix(std::min<std::size_t>(5, line.size()));
  area.offset = take_number(line, 16);
  area.device = take_device(line, 16);
  area.inode = take_number(line, 10);
  area.name = trim(line);
  return area;
}

// Only the first thread's stack has a name. Each other has a small guard below it, or else one
// that guard_pages.hpp finds.
AreaKind kind_of(const MemoryArea& area, const MemoryArea& below) {
  if (area.device != 0)
    return is_memory_device(area.device) && area.permissions.ends_with('s') ? AreaKind::shared
                                                                            : AreaKind::file;
  const bool is_guarded = below.range.end == area.range.begin && below.device == 0 &&
                          below.permissions == "---p" && below.size() <= std::int64_t{64 * kib};
  // The tunable glibc.mem.decorate_maps names them all.
  const bool is_named = area.name == "[stack]" || area.name.starts_with("[anon: glibc: pthread stack");
  return is_named || (is_guarded && area.size() >= smallest_stack && area.name.empty() &&
                      area.permissions.starts_with("rw"))
             ? AreaKind::stack
             : AreaKind::anonymous;
}

}  // namespace

const MemoryArea* area_at(std::span<const MemoryArea> areas, std::uintptr_t address) {
  const auto found =
      std::ranges::upper_bound(areas, address, {}, [](const MemoryArea& each) { return each.range.end; });
  return found != areas.end() && found->range.contains(address) ? &*found : nullptr;
}

bool is_memory_device(dev_t device) {
  static const std::set<dev_t> devices = find_memory_devices();
  return devices.contains(device);
}

std::optional<std::string> read_smaps(const fs::path& file) {
  std::ifstream lines(file);
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    const std::string_view first = std::string_view(line).substr(0, line.find(' '));
    const auto is_key = [&](const auto& size) { return first.substr(0, first.size() - 1) == size.first; };
    if (!first.ends_with(':') || (std::ranges::any_of(sizes_of_area, is_key) && !line.ends_with(" 0 kB")))
      text.append(line).push_back('\n');
  }
  return lines.eof() ? std::optional(std::move(text)) : std::nullopt;
}

std::vector<MemoryArea> parse_smaps(std::string_view text) {
  std::vector<MemoryArea> areas;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const std::string_view first = line.substr(0, line.find(' '));
    if (first.ends_with(':')) {
      for (const auto& [key, size] : sizes_of_area) {
        if (!areas.empty() && first.substr(0, first.size() - 1) == key)
          areas.back().*size = proc_bytes(line, key).value_or(0);
      }
    } else if (first.find('-') != std::string_view::npos) {
      MemoryArea area = parse_heading(line);
      // An area that grows while the file is read comes again.
      while (!areas.empty() && areas.back().range.end > area.range.begin) areas.pop_back();
      area.kind = kind_of(area, areas.empty() ? MemoryArea{} : areas.back());
      areas.push_back(area);
    }
  }
  return areas;
}

}  // namespace heapsoak
