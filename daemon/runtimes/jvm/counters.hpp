#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/sample.hpp"
#include "inspect/memory_map.hpp"

namespace heapsoak::runtimes::jvm {

// What a HotSpot JVM publishes of its heap, in its file under hsperfdata.
struct Counters {
  std::int64_t collections = 0;
  std::int64_t full_collections = 0;  // with cycles that mark the whole heap
  bool is_collecting = false;
  // Its collector writes these figures while they still include garbage.
  bool is_concurrent = false;
  std::int64_t kept_bytes = 0;  // all but the eden, which every collection empties
  std::int64_t class_bytes = 0;
  std::int64_t classes = 0;
  std::int64_t committed_bytes = 0;  // for the heap and the classes
  Figure limit_bytes;
  Figure class_limit_bytes;
};

// Nothing if the bytes are not those of such a file, or the JVM has yet to set up its heap.
std::optional<Counters> parse_counters(std::string_view file);

// Nothing if it publishes none.
std::optional<Counters> read_counters(pid_t thread, std::span<const MemoryArea> areas);

}  // namespace heapsoak::runtimes::jvm
