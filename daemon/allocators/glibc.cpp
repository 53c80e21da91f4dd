#include <gnu/libc-version.h>
#include <malloc.h>

#include <cstdio>

#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>
#include "allocators/list.hpp"

namespace heapsoak {
namespace {

// Only the loader tells them, when it is run as a program.
void list_tunables() {
  const std::optional<Library> loader =
      Library::containing(reinterpret_cast<const void*>(::getauxval(AT_BASE)));
  if (!loader) return;
  const pid_t child = ::fork();
  if (child != 0) return static_cast<void>(::waitpid(child, nullptr, 0));
  ::execl(loader->path, loader->path, "--list-tunables", nullptr);
  ::_exit(127);
}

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
    .list_settings = list_tunables,
};

}  // namespace

constinit const KnownAllocator glibc_allocator{
    .name = "glibc",
    .debian_package = "libc6",
    .own_functions = {"__libc_malloc"},
    .setting_prefixes = {"MALLOC_", "GLIBC_TUNABLES"},
    .syntax = {.variable = "GLIBC_TUNABLES",
               .separator = ':',
               .prefix = "glibc.malloc.",
               .aliases =
                   "MALLOC_ARENA_MAX MALLOC_ARENA_TEST MALLOC_CHECK_ MALLOC_MMAP_MAX_ MALLOC_MMAP_THRESHOLD_ "
                   "MALLOC_PERTURB_ MALLOC_TOP_PAD_ MALLOC_TRIM_THRESHOLD_",
               .before_name = "glibc.malloc.",
               .after_name = ": ",
               .bounds = {{{"mxfast", 160}, {"tcache_count", 65535}}}},
    .knobs = {{{"mmap_threshold", {"32768", "131072"}, "33554432", Symptom::large_blocks},
               {"arena_max", {"1", "2"}, "", Symptom::threads},
               {"tcache_count", {"0"}, "255", Symptom::aligned_blocks},
               {"mxfast", {"0"}, "", Symptom::free_memory},
               {"trim_threshold", {"131072"}, "268435456", Symptom::free_memory},
               {"top_pad", {}, "16777216"}}},
    .purge_call = "malloc_trim(0)",
    .header_bytes = 8,
    .adapter = adapter};

}  // namespace heapsoak
