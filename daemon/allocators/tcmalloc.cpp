#include <cstdio>
#include <cstring>

#include "allocators/list.hpp"

namespace heapsoak {
namespace {

using Version = const char*(int* major, int* minor, const char** patch);
using Property = int(const char* name, std::size_t* value);

Version* version = nullptr;
Property* property = nullptr;
void (*release)() = nullptr;

Figure statistic(const char* name) {
  std::size_t value = 0;
  return property(name, &value) != 0 ? Figure(static_cast<std::int64_t>(value)) : Figure();
}

constexpr AllocatorAdapter adapter{
    .attach = [](const Library& provider) -> const void* {
      version = provider.find<Version>("tc_version");
      property = provider.find<Property>("MallocExtension_GetNumericProperty");
      release = provider.find<void()>("MallocExtension_ReleaseFreeMemory");
      return version != nullptr && property != nullptr ? reinterpret_cast<const void*>(release) : nullptr;
    },
    .write_version =
        [](VersionText& text) {
          const char* name = version(nullptr, nullptr, nullptr);  // "gperftools 2.10"
          std::snprintf(text.data(), text.size(), "%s", name + std::strcspn(name, "0123456789"));
        },
    .read_statistics =
        [](Sample& sample) {
          const Figure heap = statistic("generic.heap_size");
          sample.allocator_allocated_bytes = statistic("generic.current_allocated_bytes");
          sample.allocator_retained_bytes = statistic("tcmalloc.pageheap_unmapped_bytes");
          if (heap) sample.allocator_mapped_bytes = *heap - sample.allocator_retained_bytes.value_or(0);
        },
    .purge = [] { release(); },
};

}  // namespace

constinit const KnownAllocator tcmalloc_allocator{
    .name = "tcmalloc",
    .libraries = {"libtcmalloc_minimal.so.4", "libtcmalloc.so.4"},
    .debian_package = "libtcmalloc-minimal4",
    .own_functions = {"tc_malloc"},
    .setting_prefixes = {"TCMALLOC_"},
    .settings_to_try = {{{"TCMALLOC_RELEASE_RATE=10"}}},
    .purge_call = "MallocExtension_ReleaseFreeMemory()",
    .adapter = adapter};

}  // namespace heapsoak
