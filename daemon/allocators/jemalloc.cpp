#include <cstdio>
#include <cstring>

#include "allocators/list.hpp"

namespace heapsoak {
namespace {

using Control = int(const char* name, void* old_value, std::size_t* old_size, void* value, std::size_t size);
using Print = void(void (*write)(void*, const char*), void* context, const char* left_out);
Control* mallctl = nullptr;
Print* print_statistics = nullptr;

template <typename Value>
bool read(const char* name, Value& value) {
  std::size_t size = sizeof value;
  return mallctl(name, &value, &size, nullptr, 0) == 0;
}

Figure statistic(const char* name) {
  std::size_t value = 0;
  return read(name, value) ? Figure(static_cast<std::int64_t>(value)) : Figure();
}

constexpr AllocatorAdapter adapter{
    .attach = [](const Library& provider) -> const void* {
      mallctl = provider.find<Control>("mallctl");
      print_statistics = provider.find<Print>("malloc_stats_print");
      return reinterpret_cast<const void*>(mallctl);
    },
    .write_version =
        [](VersionText& text) {
          const char* version = "";
          read("version", version);
          // The commit follows a dash.
          std::snprintf(text.data(), text.size(), "%.*s", static_cast<int>(std::strcspn(version, "-")),
                        version);
        },
    .read_statistics =
        [](Sample& sample) {
          // The statistics are stale until the epoch is written.
          std::uint64_t epoch = 1;
          mallctl("epoch", nullptr, nullptr, &epoch, sizeof epoch);
          sample.allocator_allocated_bytes = statistic("stats.allocated");
          sample.allocator_active_bytes = statistic("stats.active");
          sample.allocator_resident_bytes = statistic("stats.resident");
          sample.allocator_mapped_bytes = statistic("stats.mapped");
          sample.allocator_retained_bytes = statistic("stats.retained");
        },
    .purge =
        [] {
          mallctl("thread.tcache.flush", nullptr, nullptr, nullptr, 0);
          mallctl("arena.4096.purge", nullptr, nullptr, nullptr, 0);  // 4096 means every arena
        },
    .list_settings =
        [] {
          if (print_statistics != nullptr) print_statistics(nullptr, nullptr, "mdablxeh");
        },
};

}  // namespace

constinit const KnownAllocator jemalloc_allocator{
    .name = "jemalloc",
    .libraries = {"libjemalloc.so.2"},
    .debian_package = "libjemalloc2",
    .own_functions = {"mallocx", "je_malloc", "_rjem_malloc"},
    .built_in_text = "<jemalloc>: Error in munmap",
    .prefixed_symbol = "malloc_message",
    .setting_prefixes = {"MALLOC_CONF", "JE_MALLOC_CONF", "_RJEM_MALLOC_CONF"},
    .complaints = {"<jemalloc>: Invalid conf", "<jemalloc>: Malformed conf", "<jemalloc>: Conf string ends"},
    .syntax = {.variable = "MALLOC_CONF",
               .separator = ',',
               .assignment = ':',
               .before_name = "opt.",
               .after_name = ": "},
    .knobs = {{{"dirty_decay_ms", {"0", "1000"}, "60000", Symptom::free_memory},
               {"narenas", {"1"}, "", Symptom::threads},
               {"background_thread", {"true"}, "true", Symptom::free_memory},
               {"tcache", {"false"}},
               {"tcache_max", {}, "262144", Symptom::large_blocks},
               {"oversize_threshold", {}, "0", Symptom::large_blocks}}},
    .purge_call = "mallctl(\"arena.4096.purge\")",
    // It gives pages back over 10 seconds.
    .settling_seconds = 40,
    .size_classes = SizeClasses::always,
    .adapter = adapter};

}  // namespace heapsoak
