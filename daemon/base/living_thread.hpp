#pragma once

#include <sys/types.h>

namespace heapsoak {

// The id under which /proc shows a process's memory, program, descriptors and cgroups. That is its own,
// unless its first thread has exited and others run on: its own entry is then empty.
pid_t living_thread_of(pid_t process);

}  // namespace heapsoak
