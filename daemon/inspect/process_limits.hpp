#pragma once

#include <sys/types.h>

#include <string_view>

#include "base/sample.hpp"

namespace heapsoak {

// `name` is its row in /proc/PID/limits. Unknown if there is no limit.
Figure soft_limit_of(pid_t pid, std::string_view name);

// How much more it can map, under its limits on address space and on data. Unknown if it has neither.
Figure room_to_map(pid_t pid);

}  // namespace heapsoak
