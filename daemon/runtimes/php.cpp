#include "base/units.hpp"
#include "probe/profile_request.hpp"
#include "runtimes/list.hpp"
#include "runtimes/shared/reported_heap.hpp"
#include "runtimes/shared/script_profile.hpp"

namespace heapsoak::runtimes {
namespace php {
namespace {

// PHP has no profiler of memory, so its objects go to malloc, where probe/profiling/php_lines.cpp notes them.
constexpr ScriptProfiler profiler{
    .source = "php",
    .variables =
        [](const fs::path& profilers, const RuntimeProfile::Variables&) {
          return RuntimeProfile::Variables{{"USE_ZEND_ALLOC", "0"},
                                           {profile_request::php_script_variable, profilers / "holders.php"}};
        },
    .silence =
        "No line of PHP was seen. It needs PHP 7 or later, built without thread safety, in a process that may write to the run's folder."};

}  // namespace
}  // namespace php

constinit const KnownRuntime php_runtime{
    .name = "php",
    .title = "PHP",
    .symbol = "php_module_startup",
    .script_extensions = ".php",
    .function_prefixes = "zend_ _zend_ __zend_ php_",
    .counts_references = true,
    // Only cycles wait, until there are 10,000.
    .garbage = {.heap_bytes = 16 * mib},
    .advice_on_heap = "PHP has a heap of its own. Look for a global or static array that only grows.",
    .advice_on_malloc = "PHP takes what outlasts a request, and extensions' memory, from malloc.",
    .malloc_setting = "USE_ZEND_ALLOC=0",
    .make_gauge = [](const RuntimeProcess&) -> std::unique_ptr<HeapGauge> {
      return std::make_unique<ReportedHeap>(
          "PHP has given no figures, which needs a build without thread safety", 2 * mib);
    },
    .make_profile =
        [](const ProfileSetting& setting) { return make_script_profile(php::profiler, setting); }};

}  // namespace heapsoak::runtimes
