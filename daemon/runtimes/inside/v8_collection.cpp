#include "runtimes/inside/v8_collection.hpp"

#include <array>
#include <cstdlib>
#include <ctime>

#include "runtimes/inside/agent.hpp"

namespace heapsoak::probe::inside::v8 {
namespace {

struct Profiler;
using HandleScope = std::array<void*, 8>;  // with room to spare

// The table of its virtual functions.
struct Profile {
  struct Functions {
    void* root_node;
    void* samples;
    void* destroy;
    void (*destroy_and_free)(Profile*);
  };
  const Functions* functions;
};
constexpr long newest_version_with_that_table = 13;

constexpr int moderate_pressure = 1;  // its other threads then start to mark
constexpr int critical_pressure = 2;
constexpr int collects_before_profile = 1;
constexpr std::uint64_t bytes_between_samples = INT32_MAX;

void (*tell_of_pressure)(Isolate*, int level);
Profiler* (*profiler_of)(Isolate*);
bool (*start_sampling)(Profiler*, std::uint64_t interval, int depth, int flags);
Profile* (*take_profile)(Profiler*);
void (*stop_sampling)(Profiler*);
void (*open_scope)(HandleScope*, Isolate*);
void (*close_scope)(HandleScope*);
bool has_profiler = false;

}  // namespace

bool bind_collection() {
  const char* (*version)() = nullptr;
  has_profiler =
      find(version, "_ZN2v82V810GetVersionEv") &&
      std::strtol(version(), nullptr, 10) <= newest_version_with_that_table &&
      find(profiler_of, "_ZN2v87Isolate15GetHeapProfilerEv") &&
      find(start_sampling, "_ZN2v812HeapProfiler25StartSamplingHeapProfilerEmiNS0_13SamplingFlagsE") &&
      find(take_profile, "_ZN2v812HeapProfiler20GetAllocationProfileEv") &&
      find(stop_sampling, "_ZN2v812HeapProfiler24StopSamplingHeapProfilerEv") &&
      find(open_scope, "_ZN2v811HandleScopeC1EPNS_7IsolateE") && find(close_scope, "_ZN2v811HandleScopeD1Ev");
  return find(tell_of_pressure, "_ZN2v87Isolate26MemoryPressureNotificationENS_19MemoryPressureLevelE");
}

// V8 has no call for that, but makes one before it gives a profile, even an empty one. It keeps the hidden
// classes that optimised code needs only if it has marked their constructors before the pause. No script runs
// meanwhile, so nothing that is marked can die.
void collect_gently(Isolate* isolate, std::int64_t marking_ns) {
  if (!has_profiler) return;
  const timespec time_to_mark{marking_ns / 1'000'000'000, marking_ns % 1'000'000'000};
  Profiler* profiler = profiler_of(isolate);
  HandleScope scope{};
  open_scope(&scope, isolate);
  if (start_sampling(profiler, bytes_between_samples, 1, collects_before_profile)) {
    tell_of_pressure(isolate, moderate_pressure);
    ::nanosleep(&time_to_mark, nullptr);
    if (Profile* profile = take_profile(profiler)) profile->functions->destroy_and_free(profile);
    stop_sampling(profiler);
  }
  close_scope(&scope);
}

void collect_hard(Isolate* isolate) { tell_of_pressure(isolate, critical_pressure); }

}  // namespace heapsoak::probe::inside::v8
