#pragma once

#include <sys/types.h>

#include "base/files.hpp"

namespace heapsoak {

// The path by which a process's program was started. That can be a link, whose name tells the program what to
// be: Debian's redis-server leads to redis-check-rdb. Empty without the right to know.
fs::path started_program_of(pid_t pid);

}  // namespace heapsoak
