#include <cstdio>

#include "allocators/list.hpp"

namespace heapsoak {
namespace {

int (*version)() = nullptr;
void (*collect)(bool force) = nullptr;

// A release build keeps no count of live bytes, and what it calls resident is only committed.
constexpr AllocatorAdapter adapter{
    .attach = [](const Library& provider) -> const void* {
      version = provider.find<int()>("mi_version");
      collect = provider.find<void(bool)>("mi_collect");
      return version != nullptr ? reinterpret_cast<const void*>(collect) : nullptr;
    },
    .write_version =
        [](VersionText& text) {
          const int number = version();
          // 2.0.9 is 209, 3.2.8 is 3208, and 3.4.1 is 30401.
          const int per_minor = number < 1000 ? 10 : 100;
          const int per_major = number < 1000 ? 100 : number < 10000 ? 1000 : 10000;
          std::snprintf(text.data(), text.size(), "%d.%d.%d", number / per_major,
                        number % per_major / per_minor, number % per_minor);
        },
    .read_statistics = nullptr,
    .purge = [] { collect(true); },
};

}  // namespace

constinit const KnownAllocator mimalloc_allocator{
    .name = "mimalloc",
    .libraries = {"libmimalloc.so.2", "libmimalloc.so.3"},
    .debian_package = "libmimalloc2.0",
    .own_functions = {"mi_malloc", "mi_malloc_aligned"},
    .built_in_text = "mimalloc: warning: ",
    .text_of_idle_copy = "PYTHONMALLOC",
    .setting_prefixes = {"MIMALLOC_", "mimalloc_"},
    .syntax = {.variable = "MIMALLOC_",
               .listing_switch = "MIMALLOC_VERBOSE",
               .before_name = "option '",
               .after_name = "': "},
    // Version 2.1.2 renamed the first three.
    .knobs = {{{"decommit_delay", {"0"}, "10000", Symptom::free_memory},
               {"segment_decommit_delay", {"0"}, "10000", Symptom::free_memory},
               {"abandoned_page_decommit", {"1"}, "", Symptom::threads},
               {"purge_delay", {"0"}, "10000", Symptom::free_memory},
               {"abandoned_page_purge", {"1"}, "", Symptom::threads},
               {"allow_thp", {"0"}}}},
    .purge_call = "mi_collect(true)",
    .size_classes = SizeClasses::unless_aligned,
    .adapter = adapter};

}  // namespace heapsoak
