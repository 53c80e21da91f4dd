#pragma once

#include <sys/types.h>

#include <optional>

#include "base/units.hpp"

// Neither allocates, so a measured process can use them.
namespace heapsoak {

// Of all the threads that it has had. Nothing if it is gone.
std::optional<Duration> cpu_time_of(pid_t pid);

// How long one of the caller's threads has stood ready, waiting for a core. Not every kernel counts that.
std::optional<Duration> queued_time_of(pid_t own_thread);

}  // namespace heapsoak
