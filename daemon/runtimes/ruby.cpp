#include "base/units.hpp"
#include "runtimes/list.hpp"
#include "runtimes/shared/reported_heap.hpp"
#include "runtimes/shared/script_profile.hpp"

namespace heapsoak::runtimes {
namespace ruby {
namespace {

constexpr std::array garbage_settings{GarbageSetting{"ruby_gc_malloc_limit ruby_gc_malloc_limit_max"},
                                      GarbageSetting{"ruby_gc_oldmalloc_limit ruby_gc_oldmalloc_limit_max"},
                                      GarbageSetting{"_init_slots ruby_gc_heap_free_slots", 40}};

constexpr ScriptProfiler profiler{
    .source = "objspace",
    // RUBYOPT cannot hold a path with a space.
    .variables =
        [](const fs::path& profilers, const RuntimeProfile::Variables& own) {
          return RuntimeProfile::Variables{
              {"RUBYLIB", put_before(profilers, ':', "RUBYLIB", own)},
              {"RUBYOPT", put_before("-rheapsoak_profile", ' ', "RUBYOPT", own)}};
        },
    .silence =
        "Ruby's profiler gave nothing, so no line of script is named. It needs Ruby 2.7 or later, with RUBYOPT and RUBYLIB left as they are.",
    .refusal =
        "Ruby cannot trace its objects beside a Ractor, so the profile of a process ended when it started one."};

}  // namespace
}  // namespace ruby

constinit const KnownRuntime ruby_runtime{
    .name = "ruby",
    .title = "Ruby",
    .symbol = "ruby_init_loadpath",
    .script_extensions = ".rb .ru",
    .function_prefixes = "rb_ ruby_",
    // It collects old objects when they have doubled, or have taken 128 MiB from malloc, and young ones after
    // 32 MiB.
    .garbage = {.heap_bytes = 8 * mib,
                .malloc_bytes = 160 * mib,
                .lasting_share = 1,
                .burst_share = 1,
                .settings = ruby::garbage_settings},
    .advice_on_heap =
        "Ruby keeps its objects in pages of its own. Look for a constant, a class variable or a cache that only grows.",
    .advice_on_malloc =
        "Ruby takes the contents of strings, arrays and hashes from malloc, so the sites name the interpreter or an extension.",
    .make_gauge = [](const RuntimeProcess&) -> std::unique_ptr<HeapGauge> {
      return std::make_unique<ReportedHeap>(
          "Ruby has given no figures, which needs a thread that runs Ruby code", 8 * mib);
    },
    .make_profile =
        [](const ProfileSetting& setting) { return make_script_profile(ruby::profiler, setting); }};

}  // namespace heapsoak::runtimes
