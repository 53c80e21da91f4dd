#include <algorithm>

#include "base/units.hpp"
#include "inspect/remote_memory.hpp"
#include "runtimes/list.hpp"
#include "runtimes/shared/reported_heap.hpp"
#include "runtimes/shared/script_profile.hpp"

namespace heapsoak::runtimes {
namespace python {
namespace {

// Python cuts the arenas that it maps into pools of blocks of one size, and each pool starts with this.
struct PoolHeader {
  std::uint32_t blocks_in_use;
  std::array<std::uint32_t, 8> links_and_arena;
  std::uint32_t size_class;
  std::uint32_t next_offset;
  std::uint32_t last_offset;

  std::int64_t block_size() const { return 16 * (std::int64_t{size_class} + 1); }
  std::int64_t pool_size() const { return last_offset + block_size(); }
};

constexpr std::int64_t small_pool = 4 * kib;  // up to Python 3.9
constexpr std::int64_t large_pool = 16 * kib;

// The pools are read from outside, so that a program whose main thread only waits is read too.
class Pools : public ReportedHeap {
 public:
  Pools() : ReportedHeap("", 0) {}

  HeapReading read(const RuntimeProcess& process) override {
    HeapReading reading = ReportedHeap::read(process);
    if (!process.mapped_by_runtime) return reading;
    if (reading.collected || monotonic_now() >= next_count_) {
      const Duration cpu_before = own_cpu_time();
      used_bytes_ = count(process);
      next_count_ = monotonic_now() + 300 * (own_cpu_time() - cpu_before);
    }
    if (!used_bytes_)
      return {.unread_because = "it has none of the pools in which CPython keeps small objects"};
    if (reading.collected) reading.collected->live_bytes = *used_bytes_;
    // Beyond that, its arenas are fragmented.
    return {.collected = reading.collected,
            .used_bytes = used_bytes_,
            .most_room_bytes = 2 * *used_bytes_ + std::int64_t{8 * mib}};
  }

 private:
  Figure count(const RuntimeProcess& process) {
    RemoteMemory memory(process.thread);
    Figure bytes;
    for (const AddressRange range : *process.mapped_by_runtime) {
      for (std::uintptr_t at = (range.begin + stride_ - 1) / stride_ * stride_; at < range.end;
           at += stride_) {
        const std::optional<PoolHeader> pool = memory.read<PoolHeader>(at);
        if (!pool || pool->size_class >= 32 ||
            (pool->pool_size() != small_pool && pool->pool_size() != large_pool) ||
            pool->blocks_in_use * pool->block_size() > pool->pool_size())
          continue;
        if (!bytes) stride_ = pool->pool_size();
        bytes += pool->blocks_in_use * pool->block_size();
      }
    }
    return memory.reads_stopped_by_swap() > 0 ? used_bytes_ : bytes;
  }

  std::uintptr_t stride_ = small_pool;
  Figure used_bytes_;
  Duration next_count_{};
};

constexpr ScriptProfiler profiler{
    .source = "tracemalloc",
    .variables =
        [](const fs::path& profilers, const RuntimeProfile::Variables& own) {
          return RuntimeProfile::Variables{{"PYTHONPATH", put_before(profilers, ':', "PYTHONPATH", own)}};
        },
    .silence =
        "Python's profiler gave nothing, so no line of script is named. It needs Python 3.9 or later, started without -E, -I or -S, "
        "with PYTHONPATH left as it is, and without a change of user."};

}  // namespace
}  // namespace python

constinit const KnownRuntime python_runtime{
    .name = "python",
    .title = "Python",
    .symbol = "Py_InitializeEx",
    .script_extensions = ".py",
    .function_prefixes = "Py _Py",
    .counts_references = true,
    // Only cycles wait: old ones for 90,000 new containers, or 270,000 from Python 3.13, and until those are
    // a quarter of all.
    .garbage = {.heap_bytes = 48 * mib,
                .malloc_bytes = 48 * mib,
                .lasting_share = 0.25,
                .is_collected_under_probe = true},
    .advice_on_heap =
        "Python keeps its small objects in arenas of its own. Look for a dict, a list or a cache that only grows.",
    .advice_on_malloc =
        "Python takes its larger objects and its containers' tables from malloc, so the sites name the interpreter or an extension.",
    .malloc_setting = "PYTHONMALLOC=malloc",
    .make_gauge = [](const RuntimeProcess&) -> std::unique_ptr<HeapGauge> {
      return std::make_unique<python::Pools>();
    },
    .make_profile =
        [](const ProfileSetting& setting) { return make_script_profile(python::profiler, setting); }};

}  // namespace heapsoak::runtimes
