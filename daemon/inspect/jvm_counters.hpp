#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace heapsoak {

// What a HotSpot JVM publishes of its heap, in its file under hsperfdata.
struct JvmHeap {
  std::int64_t collections = 0;
  bool is_collecting = false;
  // All but the eden, which every collection empties; and the classes' own space.
  std::int64_t kept_bytes = 0;
  std::int64_t committed_bytes = 0;  // for the heap and the classes
};

inline bool is_jvm_counter_file(std::string_view path) {
  return path.find("/hsperfdata_") != std::string_view::npos;
}

// Nothing if the bytes are not those of such a file, or the JVM has yet to set up its heap.
std::optional<JvmHeap> parse_jvm_counters(std::string_view file);

}  // namespace heapsoak
