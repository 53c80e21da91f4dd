#include "base/units.hpp"
#include "runtimes/go/go_process.hpp"
#include "runtimes/go/go_profile.hpp"
#include "runtimes/list.hpp"

namespace heapsoak::runtimes {

constinit const KnownRuntime go_runtime{
    .name = "go",
    .title = "Go",
    .section = ".go.buildinfo",
    .uses_libc = false,
    // It collects when its heap has doubled, and at least every 2 minutes.
    .garbage = {.heap_bytes = 8 * mib, .burst_share = 1.5},
    .advice_on_heap =
        "Go has a heap of its own. Look for a map or a slice that only grows, and for goroutines that never end.",
    .advice_on_malloc =
        "Go's collector frees nothing that C has allocated. Each C.CString and C.CBytes needs its C.free.",
    .make_gauge = [](const RuntimeProcess& process) -> std::unique_ptr<HeapGauge> {
      return std::make_unique<go::GoProcess>(process.thread, process.code);
    },
    .make_profile = go::make_profile};

}  // namespace heapsoak::runtimes
