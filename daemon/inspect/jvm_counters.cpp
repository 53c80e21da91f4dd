#include "inspect/jvm_counters.hpp"

#include <fmt/format.h>
#include <cstring>
#include <map>

namespace heapsoak {
namespace {

// 0 beyond the file's end.
template <typename Number>
Number number_in(std::string_view file, std::size_t at) {
  Number number{};
  if (at + sizeof number <= file.size()) std::memcpy(&number, &file[at], sizeof number);
  return number;
}

}  // namespace

std::optional<JvmHeap> parse_jvm_counters(std::string_view file) {
  if (!file.starts_with("\xCA\xFE\xC0\xC0")) return std::nullopt;
  std::map<std::string_view, std::int64_t, std::less<>> counters;
  // The prologue has the place of the first entry. Each entry has its length, and the places of its name and
  // value.
  for (std::size_t at = number_in<std::uint32_t>(file, 24), length = 0;
       (length = number_in<std::uint32_t>(file, at)) > 0; at += length) {
    if (number_in<char>(file, at + 12) != 'J') continue;
    const std::string_view name =
        file.substr(std::min(at + number_in<std::uint32_t>(file, at + 4), file.size()));
    counters[name.substr(0, name.find('\0'))] =
        number_in<std::int64_t>(file, at + number_in<std::uint32_t>(file, at + 16));
  }
  if (!counters.contains("sun.gc.generation.1.space.0.used")) return std::nullopt;
  JvmHeap heap;
  for (const char* space :
       {"generation.1.space.0", "generation.0.space.1", "generation.0.space.2", "metaspace"}) {
    if (const auto used = counters.find(fmt::format("sun.gc.{}.used", space)); used != counters.end())
      heap.kept_bytes += used->second;
  }
  for (const char* part : {"generation.0", "generation.1", "metaspace"}) {
    if (const auto capacity = counters.find(fmt::format("sun.gc.{}.capacity", part));
        capacity != counters.end())
      heap.committed_bytes += capacity->second;
  }
  for (int collector = 0; collector < 4; ++collector) {
    const auto counter = [&](const char* name) {
      const auto found = counters.find(fmt::format("sun.gc.collector.{}.{}", collector, name));
      return found != counters.end() ? found->second : 0;
    };
    heap.collections += counter("invocations");
    heap.is_collecting = heap.is_collecting || counter("lastEntryTime") > counter("lastExitTime");
  }
  return heap;
}

}  // namespace heapsoak
