#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/units.hpp"
#include "probe/profile_request.hpp"
#include "runtimes/list.hpp"
#include "runtimes/node/collection_log.hpp"
#include "runtimes/node/heap_snapshot.hpp"
#include "runtimes/shared/reported_heap.hpp"
#include "runtimes/shared/script_profile.hpp"

namespace heapsoak::runtimes {
namespace node {
namespace {

// The pages that V8 pools, and the idle half of its young generation.
constexpr std::int64_t spare_bytes = 32 * mib;
// Of a heap of 200 MiB, in small objects.
constexpr std::uint64_t most_snapshot_bytes = 1 * gib;

// The young generation is three times a semi-space.
constexpr std::array garbage_settings{GarbageSetting{"semi_space_size", 3 * mib},
                                      GarbageSetting{"initial_old_space_size initial_heap_size", mib}};

constexpr ScriptProfiler profiler{
    .source = "v8",
    .variables =
        [](const fs::path& profilers, const RuntimeProfile::Variables& own) {
          const std::string option = "--require " + nlohmann::json(profilers / "node.cjs").dump();
          return RuntimeProfile::Variables{{profile_request::node_options_variable, option},
                                           {"NODE_OPTIONS", put_before(option, ' ', "NODE_OPTIONS", own)}};
        },
    .silence =
        "Node's profiler gave nothing, so no line of script is named. It needs Node 18 or later, built with the inspector, "
        "with NODE_OPTIONS left as it is, and a program that returns to its event loop.",
    .refusal =
        "Node's permission model forbids its profiler, so a process that has it ran without one. "
        "To have its lines named, run it without --permission or --experimental-permission.",
    // A snapshot has the program's secrets, so it is in a file without a name, of which the text gives the
    // number.
    .read_walk =
        [](pid_t process, std::string_view text) {
          const std::string file =
              fmt::format("/proc/{}/fd/{}", process, std::atoi(std::string(text).c_str()));
          return walk_snapshot(try_read_file(file, most_snapshot_bytes).value_or(""));
        }};

class NodeHeap : public ReportedHeap {
 public:
  NodeHeap() : ReportedHeap("V8 has given no figures, which needs Node 18 or later", spare_bytes) {}

  HeapReading read(const RuntimeProcess& process) override {
    HeapReading reading = ReportedHeap::read(process);
    if (process.report == nullptr) log_.look(process, monotonic_now());
    return reading;
  }
  double proven_growth() const override { return log_.proven_growth(monotonic_now()); }

 private:
  CollectionLog log_;
};

}  // namespace
}  // namespace node

constinit const KnownRuntime node_runtime{
    .name = "node",
    .title = "Node",
    .symbol = "node_module_register",
    .script_extensions = ".js .mjs .cjs .ts",
    .function_prefixes = "v8:: node:: Builtins_",
    // From Node 24, each half of the young generation grows to 64 MiB. V8 lets the old one grow to 4 times
    // what is live, and to 1.3 times once it is calm. It collects after 64 MiB of Buffers, young ones aside.
    .garbage = {.heap_bytes = 144 * mib,
                .malloc_bytes = 96 * mib,
                .lasting_share = 0.5,
                .burst_share = 2.5,
                .settings = node::garbage_settings},
    .advice_on_heap =
        "Node keeps objects in V8's own heap. Look for a Map, an array or a list of listeners that only grows.",
    .advice_on_malloc =
        "Node takes Buffers and add-ons' memory from malloc. A slice of a Buffer keeps the whole of it.",
    .make_gauge = [](const RuntimeProcess&) -> std::unique_ptr<HeapGauge> {
      return std::make_unique<node::NodeHeap>();
    },
    .make_profile =
        [](const ProfileSetting& setting) { return make_script_profile(node::profiler, setting); }};

}  // namespace heapsoak::runtimes
