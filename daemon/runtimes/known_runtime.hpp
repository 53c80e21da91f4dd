#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace heapsoak::runtimes {

class HeapGauge;
class RuntimeProfile;
struct RuntimeProcess;
struct ProfileSetting;

// Variables or options by which a user lets a collector wait for longer. The highest of them counts.
struct GarbageSetting {
  std::string_view names;  // how they end, in small letters and with `_` for `-`
  std::int64_t bytes_for_each = 1;
};

// The most that one process holds, under its runtime's default settings. It is needed where the heap is not
// read.
struct Garbage {
  std::int64_t heap_bytes = 0;
  std::int64_t malloc_bytes = 0;  // 0 if dead objects keep nothing there
  // These come on top, as shares of the process's size: one for any time, and one for a few minutes.
  double lasting_share = 0;
  double burst_share = 0;
  bool is_collected_under_probe = false;  // whether or not its heap is read
  std::span<const GarbageSetting> settings;
};

// All that heapsoak knows of one language runtime. Each has a file in this folder, and a row in list.hpp.
// Lists are words between spaces.
struct KnownRuntime {
  std::string_view name;   // as it is stored
  std::string_view title;  // as it stands in a sentence

  // It is recognised by a symbol that it exports, stripped or not, or else by a section of the program.
  std::string_view symbol;
  std::string_view section;
  std::string_view script_extensions;
  std::string_view function_prefixes;  // of its own code, which is never the user's

  // Otherwise it maps its heap by bare system calls, and a program may well have no malloc.
  bool uses_libc = true;
  // Then it has little garbage at any time, and a collection writes to every object.
  bool counts_references = false;
  Garbage garbage;
  std::string_view heap_file;  // how the name starts, if a file in memory can back its heap

  std::string_view advice_on_heap;
  std::string_view advice_on_malloc;
  std::string_view malloc_setting;  // that makes it take all objects from malloc

  // Null if it takes all objects from malloc anyway.
  std::unique_ptr<HeapGauge> (*make_gauge)(const RuntimeProcess&) = nullptr;
  // Null if `explain` cannot name its lines.
  std::unique_ptr<RuntimeProfile> (*make_profile)(const ProfileSetting&) = nullptr;

  bool has_own_heap() const { return make_gauge != nullptr; }
};

}  // namespace heapsoak::runtimes
