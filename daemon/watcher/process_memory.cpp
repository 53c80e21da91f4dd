#include "watcher/process_memory.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <charconv>
#include <set>
#include <thread>

#include "base/files.hpp"
#include "base/living_thread.hpp"
#include "base/proc.hpp"
#include "inspect/guard_pages.hpp"
#include "runtimes/recognition.hpp"

namespace heapsoak {
namespace {

std::optional<MemoryStatus> status_of_thread(pid_t thread) {
  return parse_memory_status(try_read_file(fmt::format("/proc/{}/status", thread)).value_or(""));
}

// `thread` starts as the process's id, and becomes that of a living thread.
std::optional<MemoryStatus> status_of_living(pid_t& thread) {
  const std::optional<MemoryStatus> status = status_of_thread(thread);
  if (status) return status;
  thread = living_thread_of(thread);
  return status_of_thread(thread);
}

// Adds what the code at those addresses has mapped to `known`.
std::optional<AddressRanges> ranges_mapped_by(const probe::Region& region, const AddressRanges& callers,
                                              const AddressRanges& known = {}) {
  const MappingTable& table = region.mappings;
  for (int attempt = 0; attempt < 50 && table.complete(); ++attempt) {
    const std::uint32_t turns = table.lock.turns();
    AddressRanges ranges = known;
    for (const Mapping mapping : table.all()) {
      if (std::ranges::any_of(callers, [&](AddressRange code) { return code.contains(mapping.caller); }))
        ranges.push_back(mapping.range);
    }
    std::atomic_thread_fence(std::memory_order_acquire);
    if (turns % 2 == 0 && table.lock.turns() == turns) {
      std::ranges::sort(ranges, {}, &AddressRange::begin);
      return ranges;
    }
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
  return std::nullopt;
}

std::optional<AddressRanges> ranges_of_allocator(const probe::Region& region) {
  const probe::Identity& identity = region.identity;
  if (identity.is_bypassed) return std::nullopt;
  return ranges_mapped_by(region, {identity.provider, identity.core}, {identity.core_data});
}

std::optional<std::int64_t> present_bytes(const Descriptor& page_map, AddressRange range) {
  const auto page = static_cast<std::uintptr_t>(::getpagesize());
  std::array<std::uint64_t, 4096> entries;
  std::int64_t pages = 0;
  for (std::uintptr_t at = range.begin / page; at * page < range.end; at += entries.size()) {
    const std::size_t count = std::min(entries.size(), (range.end + page - 1) / page - at);
    const auto bytes = static_cast<ssize_t>(count * sizeof entries[0]);
    if (::pread(page_map.get(), entries.data(), bytes, static_cast<off_t>(at * sizeof entries[0])) != bytes)
      return std::nullopt;
    for (std::size_t index = 0; index < count; ++index)
      pages += static_cast<std::int64_t>(entries[index] >> 63);
  }
  return pages * static_cast<std::int64_t>(page);
}

// The kernel joins neighbouring mappings, so an area can have several owners.
std::optional<std::int64_t> share_within(const MemoryArea& area, const AddressRanges& ranges,
                                         const Descriptor& page_map) {
  AddressRanges inside;
  AddressRanges outside;
  std::uintptr_t at = area.range.begin;
  std::uintptr_t inside_size = 0;
  for (auto range = std::ranges::upper_bound(ranges, at, {}, &AddressRange::end);
       range != ranges.end() && range->begin < area.range.end; ++range) {
    if (range->begin > at) outside.push_back({at, range->begin});
    inside.push_back({std::max(at, range->begin), std::clamp(range->end, at, area.range.end)});
    inside_size += inside.back().end - inside.back().begin;
    at = inside.back().end;
  }
  if (at < area.range.end) outside.push_back({at, area.range.end});
  const bool looks_inside = inside_size < (area.range.end - area.range.begin) / 2;
  std::int64_t present = 0;
  for (const AddressRange range : looks_inside ? inside : outside) {
    const std::optional<std::int64_t> bytes = present_bytes(page_map, range);
    if (!bytes) return std::nullopt;
    present += *bytes;
  }
  const double share = std::min(1.0, static_cast<double>(present) / static_cast<double>(area.resident));
  return static_cast<std::int64_t>((looks_inside ? share : 1 - share) *
                                   static_cast<double>(area.proportional));
}

void share_out(const std::vector<MemoryArea>& areas, const Descriptor& page_map,
               const std::optional<AddressRanges>& allocators, AddressRange probe, Sample& parts) {
  if (allocators) parts.held_bytes = 0;
  for (const MemoryArea& area : areas) {
    if (area.resident == 0) continue;
    if (probe != AddressRange{}) parts.harness_bytes += share_within(area, {probe}, page_map).value_or(0);
    if (!parts.held_bytes) continue;
    const auto held = area.name == "[heap]" ? area.proportional : share_within(area, *allocators, page_map);
    parts.held_bytes = held ? Figure(*parts.held_bytes + *held) : Figure();
    // An allocator may put a guard below its own pages too.
    if (area.kind == AreaKind::stack) parts.stack_bytes += -held.value_or(0);
  }
}

std::int64_t bytes_within(const std::vector<MemoryArea>& areas, const AddressRanges& ranges,
                          const Descriptor& page_map) {
  std::int64_t bytes = 0;
  for (const MemoryArea& area : areas) {
    if (area.resident > 0 && area.kind == AreaKind::anonymous)
      bytes += share_within(area, ranges, page_map).value_or(0);
  }
  return bytes;
}

// Without the probe it is not known who has mapped what.
std::int64_t bytes_of_no_known_part(const Sample& parts) {
  std::int64_t outside = *parts.resident_bytes;
  for (const Figure part : {parts.held_bytes, parts.harness_bytes, parts.code_bytes, parts.stack_bytes,
                            parts.file_bytes, parts.shared_bytes})
    outside -= part.value_or(0);
  return outside;
}

// A file in memory that backs a runtime's heap is that heap, and no shared memory.
AddressRanges claim_heap_file(std::string_view name, std::vector<MemoryArea>& areas) {
  AddressRanges ranges;
  for (MemoryArea& area : areas) {
    if (name.empty() || !area.name.starts_with(name)) continue;
    area.kind = AreaKind::anonymous;
    ranges.push_back(area.range);
  }
  return ranges;
}

bool is_region(const MemoryArea& area) {
  return area.name.starts_with(std::string("/memfd:") + probe::region_name);
}

void sort_out_parts(const std::vector<MemoryArea>& areas, AddressRange probe, Sample& parts) {
  const auto allows = [](const MemoryArea& area, char use) {
    return area.permissions.find(use) != std::string_view::npos;
  };
  parts.harness_bytes = parts.code_bytes = parts.stack_bytes = parts.file_bytes = parts.shared_bytes =
      parts.swapped_bytes = parts.fork_shared_bytes = 0;
  std::set<std::string_view> code_files;
  for (const MemoryArea& area : areas) {
    if (allows(area, 'x') && allows(area, 'p') && area.name.starts_with('/')) code_files.insert(area.name);
  }
  for (const MemoryArea& area : areas) {
    parts.swapped_bytes += area.swapped;
    if (is_region(area)) parts.harness_bytes += area.proportional;
    if (area.resident == 0 || probe.contains(area.range.begin) || is_region(area)) continue;
    const double of_file =
        static_cast<double>(area.resident - area.anonymous) / static_cast<double>(area.resident);
    if (!allows(area, 'w') && code_files.contains(area.name)) {
      parts.code_bytes += area.proportional;
    } else if (area.kind == AreaKind::file) {
      parts.file_bytes += static_cast<std::int64_t>(of_file * static_cast<double>(area.proportional));
    } else if (area.kind == AreaKind::shared) {
      parts.shared_bytes += area.proportional;
    } else {
      parts.fork_shared_bytes += area.anonymous > 0 ? area.resident - area.proportional : 0;
      if (area.kind == AreaKind::stack) parts.stack_bytes += area.proportional;
    }
  }
}

std::optional<ProcessMemory> measure_with(pid_t pid, const probe::Region* region, Census& census,
                                          const FindHeap& find_heap, RuntimeHeaps* runtimes) {
  pid_t thread = pid;
  const std::optional<MemoryStatus> status = status_of_living(thread);
  if (!status) return std::nullopt;
  const fs::path folder = fmt::format("/proc/{}", thread);
  ProcessMemory memory{
      .thread = thread, .peak_resident = status->peak_resident, .anonymous_resident = status->anonymous};
  const std::optional<std::string> text = read_smaps(folder / "smaps");
  if (!text) {
    memory.is_readable = false;
    memory.resident = memory.proportional = status->resident;
  }
  // The list of a process that exits meanwhile is cut short.
  const std::optional<MemoryStatus> later = status_of_thread(thread);
  if (!later) return std::nullopt;
  std::vector<MemoryArea> areas = text ? parse_smaps(*text) : std::vector<MemoryArea>();
  if (memory.is_readable && areas.empty()) return std::nullopt;
  mark_guarded_stacks(folder, areas);
  const auto [runtime, code] = runtimes::find_runtime_code(thread, areas);
  if (runtime != nullptr) memory.runtime = runtime->name;
  const std::string_view heap_file = runtime != nullptr ? runtime->heap_file : "";
  const AddressRanges in_heap_file = claim_heap_file(heap_file, areas);
  std::int64_t anonymous = 0;
  for (const MemoryArea& area : areas) {
    anonymous += area.anonymous;
    memory.resident += area.resident;
    memory.proportional += area.proportional;
    if (area.permissions.starts_with("rw") && area.permissions.ends_with('p'))
      memory.mapped += static_cast<std::int64_t>(area.range.end - area.range.begin);
    memory.has_region = memory.has_region || is_region(area);
  }
  Sample& figures = memory.figures;
  figures.resident_bytes = memory.proportional;
  figures.descriptors = census.add_holdings(thread, areas, heap_file);
  if (!memory.is_readable) return memory;
  // A glance adds what the kernel's count has gained since, so this must be of the same moment as the list.
  const auto [least, most] = std::minmax(status->anonymous, later->anonymous);
  memory.anonymous_resident = std::clamp(anonymous, least, most);
  figures.mappings = std::ssize(areas);
  sort_out_parts(areas, region != nullptr ? region->identity.own_extent : AddressRange{}, figures);
  const Descriptor page_map(::open((folder / "pagemap").c_str(), O_RDONLY | O_CLOEXEC));
  const bool is_probed = region != nullptr && memory.has_region;
  if (find_heap) share_out(areas, page_map, find_heap(thread, areas), {}, figures);
  if (is_probed)
    share_out(areas, page_map, ranges_of_allocator(*region), region->identity.own_extent, figures);
  if (runtimes == nullptr || runtime == nullptr || !runtime->has_own_heap()) return memory;
  runtimes::RuntimeProcess process{.pid = pid, .thread = thread, .areas = areas, .code = code};
  if (is_probed) process.report = &region->runtime;
  if (is_probed && runtime->uses_libc)
    process.mapped_by_runtime = ranges_mapped_by(*region, {code.range}, in_heap_file);
  figures.runtime_room_bytes = process.mapped_by_runtime
                                   ? bytes_within(areas, *process.mapped_by_runtime, page_map)
                                   : bytes_of_no_known_part(figures);
  memory.heap_unread_because =
      runtimes->look(*runtime, std::move(process), is_probed ? probe::live_bytes_in(*region) : 0, figures);
  return memory;
}

}  // namespace

std::optional<ProcessMemory> measure_process(pid_t pid, const probe::Region* region, Census& census,
                                             RuntimeHeaps* runtimes) {
  return measure_with(pid, region, census, {}, runtimes);
}

std::optional<ProcessMemory> measure_from_outside(pid_t pid, Census& census, const FindHeap& find_heap,
                                                  RuntimeHeaps& runtimes) {
  return measure_with(pid, nullptr, census, find_heap, &runtimes);
}

std::optional<MemoryStatus> count_holdings(pid_t pid, Census& census) {
  if (!status_of_living(pid)) return std::nullopt;
  const std::string text = read_smaps(fmt::format("/proc/{}/maps", pid)).value_or("");
  census.add_holdings(pid, parse_smaps(text));
  return status_of_thread(pid);
}

MemoryStatus memory_status_of(pid_t pid) { return status_of_living(pid).value_or(MemoryStatus{}); }

}  // namespace heapsoak
