#include <cstdio>
#include <cstring>

#include <utility>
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

// Version 2.10 tells the release rate only through a virtual function, which does not use its object.
void list_settings() {
  const Library library = Library::containing(reinterpret_cast<const void*>(release)).value_or(Library{});
  auto* rate = library.find<double(void*)>("MallocExtension_GetMemoryReleaseRate");
  if (rate == nullptr)
    rate = library.find<double(void*)>("_ZN22TCMallocImplementation20GetMemoryReleaseRateEv");
  if (rate != nullptr) std::printf("tcmalloc release_rate: %g\n", rate(nullptr));
  for (const auto& [setting, name] :
       {std::pair("aggressive_decommit", "tcmalloc.aggressive_memory_decommit"),
        {"max_total_thread_cache_bytes", "tcmalloc.max_total_thread_cache_bytes"}}) {
    if (const Figure value = statistic(name)) std::printf("tcmalloc %s: %ld\n", setting, *value);
  }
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
    .list_settings = list_settings,
};

}  // namespace

constinit const KnownAllocator tcmalloc_allocator{
    .name = "tcmalloc",
    .libraries = {"libtcmalloc_minimal.so.4", "libtcmalloc.so.4"},
    .debian_package = "libtcmalloc-minimal4",
    .own_functions = {"tc_malloc"},
    .built_in_text = "src/tcmalloc.cc",
    .setting_prefixes = {"TCMALLOC_"},
    .syntax =
        {.variable = "TCMALLOC_",
         .before_name = "tcmalloc ",
         .after_name = ": ",
         .unlisted_names =
             "devmem_limit devmem_start disable_memory_release heap_limit_mb large_alloc_report_threshold "
             "memfs_abort_on_fail memfs_disable_fallback memfs_ignore_mmap_fail memfs_limit_mb memfs_malloc_path "
             "memfs_map_private override_pagesize sample_parameter skip_mmap skip_sbrk stacktrace_method "
             "stacktrace_method_verbose transfer_num_obj"},
    .knobs = {{{"aggressive_decommit", {"1"}, "", Symptom::free_memory},
               {"release_rate", {"10"}, "0", Symptom::free_memory},
               {"max_total_thread_cache_bytes", {"1048576"}, "268435456", Symptom::threads}}},
    .purge_call = "MallocExtension_ReleaseFreeMemory()",
    .size_classes = SizeClasses::always,
    .adapter = adapter};

}  // namespace heapsoak
