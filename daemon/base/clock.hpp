#pragma once

#include <cstdint>
#include <ctime>

#include "base/units.hpp"

namespace heapsoak {

// Time that never steps, stands still during a suspend, and is the same in every process.
inline Duration monotonic_now() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return std::chrono::seconds(now.tv_sec) + Duration(now.tv_nsec);
}

inline Duration own_cpu_time() {
  timespec used{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec);
}

enum class ClockKind : std::uint32_t { monotonic, cycle_counter };

template <ClockKind kind>
inline std::uint64_t read_ticks() {
#ifdef __x86_64__
  if constexpr (kind == ClockKind::cycle_counter) {
    // Unlike rdtsc, rdtscp waits until the call's instructions have run.
    unsigned core = 0;
    return __builtin_ia32_rdtscp(&core);
  }
#endif
  return monotonic_now().count();
}

// What calls are timed with.
struct CallClock {
  ClockKind kind = ClockKind::monotonic;
  double seconds_per_tick = 1e-9;

  const char* name() const { return kind == ClockKind::cycle_counter ? "rdtscp" : "clock_gettime"; }
};

// The cycle counter must tick at one rate in every state, and the kernel must still trust it.
bool cycle_counter_is_fit(std::string_view cpuinfo, std::string_view available_clocksources);

// The cycle counter, calibrated, if it is fit and HEAPSOAK_CLOCK is not "monotonic".
CallClock choose_call_clock();

}  // namespace heapsoak
