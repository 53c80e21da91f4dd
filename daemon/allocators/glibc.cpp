#include <gnu/libc-version.h>
#include <malloc.h>

#include <cstdio>

#include "allocators/list.hpp"

namespace heapsoak {
namespace {

constexpr AllocatorAdapter adapter{
    // Every library links glibc, so its functions prove nothing unless they lie in the provider itself.
    .attach = [](const Library& provider) -> const void* {
      const void* marker = provider.find_symbol("gnu_get_libc_version");
      return provider.extent.contains(reinterpret_cast<std::uintptr_t>(marker)) ? marker : nullptr;
    },
    .write_version =
        [](VersionText& text) { std::snprintf(text.data(), text.size(), "%s", ::gnu_get_libc_version()); },
    .read_statistics =
        [](Sample& sample) {
          const struct mallinfo2 info = ::mallinfo2();
          sample.allocator_allocated_bytes = static_cast<std::int64_t>(info.uordblks + info.hblkhd);
          sample.allocator_mapped_bytes = static_cast<std::int64_t>(info.arena + info.hblkhd);
        },
    .purge = [] { ::malloc_trim(0); },
};

}  // namespace

constinit const KnownAllocator glibc_allocator{
    .name = "glibc",
    .debian_package = "libc6",
    .own_functions = {"__libc_malloc"},
    .setting_prefixes = {"MALLOC_", "GLIBC_TUNABLES"},
    .silent_settings =
        {"GLIBC_TUNABLES", "glibc.malloc.",
         "arena_max arena_test check hugetlb mmap_max mmap_threshold mxfast perturb tcache_count "
         "tcache_max tcache_unsorted_limit top_pad trim_threshold",
         [](std::string_view name) { return name.starts_with("glibc.") && !name.starts_with("glibc.mal"); }},
    .settings_to_try = {{{"MALLOC_ARENA_MAX=2", " with many threads", true},
                         {"GLIBC_TUNABLES=glibc.malloc.tcache_count=0", " with aligned blocks"},
                         {"MALLOC_MMAP_THRESHOLD_=131072", " with large blocks"}}},
    .purge_call = "malloc_trim(0)",
    .adapter = adapter};

}  // namespace heapsoak
