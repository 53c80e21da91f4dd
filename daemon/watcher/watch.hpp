#pragma once

#include "watcher/supervisor_link.hpp"

namespace heapsoak {

// Runs the program that the supervisor asks for, and answers its commands, until either is done.
// Throws an Error if the program cannot run as asked, or a Dismissal.
void watch(SupervisorLink& link);

}  // namespace heapsoak
