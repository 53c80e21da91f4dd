#include "runtimes/jvm/counters.hpp"

#include <fmt/format.h>

#include <cstring>
#include <map>

namespace heapsoak::runtimes::jvm {
namespace {

// 0 beyond the file's end.
template <typename Number>
Number number_in(std::string_view file, std::size_t at) {
  Number number{};
  if (at + sizeof number <= file.size()) std::memcpy(&number, &file[at], sizeof number);
  return number;
}

std::string_view name_in(std::string_view file, std::size_t at) {
  const std::string_view rest = file.substr(std::min(at, file.size()));
  return rest.substr(0, rest.find('\0'));
}

Figure size_after(std::string_view flag, std::string_view arguments) {
  const std::size_t at = arguments.rfind(flag);
  if (at == std::string_view::npos) return {};
  const std::string value(arguments.substr(at + flag.size(), 24));
  char* unit = nullptr;
  const std::int64_t number = std::strtoll(value.c_str(), &unit, 10);
  return number << 10 * (std::string_view("kmgt").find(static_cast<char>(std::tolower(*unit))) + 1);
}

}  // namespace

std::optional<Counters> parse_counters(std::string_view file) {
  if (!file.starts_with("\xCA\xFE\xC0\xC0")) return std::nullopt;
  // The prologue has the place of the first entry. Each entry has its length, and the places of its name and
  // value.
  std::map<std::string_view, std::size_t, std::less<>> places;
  for (std::size_t at = number_in<std::uint32_t>(file, 24), length = 0;
       (length = number_in<std::uint32_t>(file, at)) > 0; at += length)
    places[name_in(file, at + number_in<std::uint32_t>(file, at + 4))] =
        at + number_in<std::uint32_t>(file, at + 16);
  const auto place_of = [&](const std::string& name) {
    const auto found = places.find(name);
    return found != places.end() ? found->second : file.size();
  };
  const auto number = [&](const std::string& name) {
    return number_in<std::int64_t>(file, place_of("sun.gc." + name));
  };
  const std::int64_t young_limit = number("generation.0.maxCapacity");
  const std::int64_t old_limit = number("generation.1.maxCapacity");
  if (young_limit + old_limit == 0) return std::nullopt;
  // Generations that share their regions each have the whole limit.
  const bool shares_regions = !name_in(file, place_of("sun.gc.collector.2.name")).empty() ||
                              name_in(file, place_of("sun.gc.collector.0.name")).starts_with("G1");
  Counters heap{
      .class_bytes = number("metaspace.used"),
      .classes = number_in<std::int64_t>(file, place_of("java.cls.loadedClasses")) -
                 number_in<std::int64_t>(file, place_of("java.cls.unloadedClasses")),
      .limit_bytes = shares_regions ? std::max(young_limit, old_limit) : young_limit + old_limit,
      .class_limit_bytes = size_after("-XX:MaxMetaspaceSize=", name_in(file, place_of("java.rt.vmArgs")))};
  for (const std::string space : {"generation.1.space.0", "generation.0.space.1", "generation.0.space.2"})
    heap.kept_bytes += number(space + ".used");
  for (const std::string part : {"generation.0", "generation.1", "metaspace"})
    heap.committed_bytes += number(part + ".capacity");
  for (int index = 0; index < 4; ++index) {
    const std::string collector = fmt::format("collector.{}.", index);
    const std::string_view name = name_in(file, place_of("sun.gc." + collector + "name"));
    heap.collections += number(collector + "invocations");
    if (index > 0) heap.full_collections += number(collector + "invocations");
    heap.is_collecting =
        heap.is_collecting || number(collector + "lastEntryTime") > number(collector + "lastExitTime");
    heap.is_concurrent = heap.is_concurrent || name.starts_with('Z') || name.starts_with("Shenandoah");
  }
  return heap;
}

std::optional<Counters> read_counters(pid_t thread, std::span<const MemoryArea> areas) {
  for (const MemoryArea& area : areas) {
    if (area.name.find("/hsperfdata_") != std::string_view::npos && area.permissions.starts_with("rw"))
      return parse_counters(try_read_file(fmt::format("/proc/{}/root{}", thread, area.name)).value_or(""));
  }
  return std::nullopt;
}

}  // namespace heapsoak::runtimes::jvm
