#pragma once

#include <sys/types.h>

#include <optional>
#include <span>

#include "base/units.hpp"

namespace heapsoak {

// What the kernel knows of some processes' TCP connections.
struct Silence {
  Duration length{};           // since any of them carried data
  bool awaits_answer = false;  // on one of them, these processes spoke last
};

// Nothing if they have no connection, or the kernel does not tell.
std::optional<Silence> silence_on_connections_of(std::span<const pid_t> processes);

// Whether it waits for connections, by TCP or on a Unix socket, in whichever network namespace it is.
bool is_listening(pid_t process);

}  // namespace heapsoak
