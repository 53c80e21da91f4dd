// An agent of the JVM's tool interface that takes the place of the two native methods behind every direct
// buffer. Its headers come only with a JDK, so functions go by their places in the tables, which never
// change.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>

#include "probe/profiling/site_table.hpp"

namespace heapsoak::probe::jvm {
namespace {

// Their numbers in the specification, which counts from 1.
enum class Tool {
  notify = 2,
  release = 47,
  class_name = 48,
  source_file = 50,
  method_name = 64,
  class_of = 65,
  lines = 70,
  stack = 104,
  set_callbacks = 122,
  add_abilities = 142
};

struct Place {
  void* method;
  std::int64_t instruction;
};
struct Line {
  std::int64_t first_instruction;
  std::int32_t number;
};

void* tools = nullptr;

template <typename Result, typename... Arguments>
Result call_in(void* table, int place, Arguments... arguments) {
  return reinterpret_cast<Result (*)(void*, Arguments...)>((*static_cast<void***>(table))[place])(
      table, arguments...);
}

bool call(Tool tool, auto... arguments) {
  return call_in<int>(tools, static_cast<int>(tool) - 1, arguments...) == 0;
}

int line_of(const Place& place) {
  Line* lines = nullptr;
  std::int32_t count = 0;
  Line found{-1, 0};
  if (!call(Tool::lines, place.method, &count, &lines)) return 0;
  for (const Line& each : std::span(lines, count)) {
    if (each.first_instruction <= place.instruction && each.first_instruction > found.first_instruction)
      found = each;
  }
  call(Tool::release, lines);
  return found.number;
}

// From the first that is not of Java's own library, and as many as fit whole.
void write_java_frames(site_table::Frames& frames) {
  std::array<Place, 16> places{};
  std::int32_t count = 0;
  call(Tool::stack, nullptr, 0, static_cast<std::int32_t>(places.size()), places.data(), &count);
  std::size_t used = 0;
  for (const Place& place : std::span(places.data(), count)) {
    void* type = nullptr;
    char *signature = nullptr, *method = nullptr, *file = nullptr;
    if (!call(Tool::class_of, place.method, &type) || !call(Tool::class_name, type, &signature, nullptr))
      break;
    call(Tool::method_name, place.method, &method, nullptr, nullptr);
    call(Tool::source_file, type, &file);
    const std::string_view name(signature + 1, std::strlen(signature) - 2);
    std::replace(signature, signature + name.size() + 1, '/', '.');
    const bool is_javas =
        used == 0 && (name.starts_with("java.") || name.starts_with("jdk.") || name.starts_with("sun."));
    const std::size_t length =
        is_javas || method == nullptr
            ? 0
            : std::snprintf(&frames[used], frames.size() - used, "%s%.*s.%s (%s:%d)", used > 0 ? "\t" : "",
                            static_cast<int>(name.size()), name.data(), method, file != nullptr ? file : "?",
                            line_of(place));
    for (char* text : {signature, method, file}) call(Tool::release, text);
    if (used + length >= frames.size()) break;
    used += length;
  }
  std::fill(frames.begin() + static_cast<std::ptrdiff_t>(used), frames.end(), '\0');
}

void* allocate(void*, void*, std::size_t size) {
  void* block = std::malloc(size);
  site_table::note(block, size, write_java_frames);
  return block;
}

void release(void*, void*, void* block) {
  site_table::forget(block);
  std::free(block);
}

// A JVM that tracks its native memory puts a header before each block. The option can come from many places,
// so a block tells: the last one that malloc has given to this thread is then not the one that the method
// gives.
bool gives_plain_blocks(void* natives, void* unsafe) {
  constexpr int method_of = 33;
  constexpr int call_for_long = 54;
  constexpr int call_for_nothing = 63;
  constexpr int static_field_of = 144;
  constexpr int static_object = 145;
  void* field = call_in<void*>(natives, static_field_of, unsafe, "theUnsafe", "Ljdk/internal/misc/Unsafe;");
  void* allocates =
      field != nullptr ? call_in<void*>(natives, method_of, unsafe, "allocateMemory0", "(J)J") : nullptr;
  void* releases =
      allocates != nullptr ? call_in<void*>(natives, method_of, unsafe, "freeMemory0", "(J)V") : nullptr;
  if (releases == nullptr) return false;
  void* one = call_in<void*>(natives, static_object, unsafe, field);
  const std::int64_t size = 64;
  void* block = call_in<void*>(natives, call_for_long, one, allocates, &size);
  const bool is_plain = block == site_table::last_block;
  call_in<void>(natives, call_for_nothing, one, releases, &block);
  return is_plain;
}

void take_over(void*, void* natives, void*) {
  constexpr int find_class = 6;
  constexpr int clear_exception = 17;
  constexpr int register_natives = 215;
  const std::array<const void*, 6> methods{"allocateMemory0", "(J)J", reinterpret_cast<void*>(allocate),
                                           "freeMemory0",     "(J)V", reinterpret_cast<void*>(release)};
  if (void* unsafe = call_in<void*>(natives, find_class, "jdk/internal/misc/Unsafe");
      unsafe != nullptr && gives_plain_blocks(natives, unsafe))
    call_in<int>(natives, register_natives, unsafe, methods.data(), 2);
  call_in<void>(natives, clear_exception);
}

}  // namespace
}  // namespace heapsoak::probe::jvm

extern "C" [[gnu::visibility("default")]] int Agent_OnLoad(void* machine, char*,
                                                           void*) {  // NOLINT(readability-identifier-naming)
  using namespace heapsoak::probe;
  constexpr int get_interface = 6;
  constexpr int tools_version = 0x30010000;
  constexpr int at_start = 50;
  constexpr std::array<std::uint32_t, 4> files_and_lines{3 << 11};
  const auto callback = &jvm::take_over;
  if (site_table::open() && jvm::call_in<int>(machine, get_interface, &jvm::tools, tools_version) == 0 &&
      jvm::call(jvm::Tool::add_abilities, &files_and_lines) &&
      jvm::call(jvm::Tool::set_callbacks, &callback, static_cast<int>(sizeof callback)))
    jvm::call(jvm::Tool::notify, 1, at_start, nullptr);
  return 0;
}
