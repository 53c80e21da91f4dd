#pragma once

#include "supervisor/process/launch.hpp"

namespace heapsoak {

// The supervisor's ends of a started process's pipes.
struct Child {
  pid_t pid = 0;
  Descriptor commands;
  Descriptor replies;
  Descriptor output;  // standard output and error
};

// The child leads a new process group, so that Ctrl-C reaches the supervisor alone.
Child spawn(const Launch& launch, int page_descriptor);

}  // namespace heapsoak
