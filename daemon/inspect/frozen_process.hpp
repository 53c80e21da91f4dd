#pragma once

#include <sys/types.h>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace heapsoak {

struct FrozenThread {
  pid_t id = 0;
  std::string name;
  std::uintptr_t stack_pointer = 0;
  std::vector<std::uintptr_t> registers;
};

// Holds processes still while it lives, by tracing them. It sends no signal, their parents see no stop, and
// no system call fails or ends early for it. There can be one at a time.
class Freeze {
 public:
  Freeze() = default;
  Freeze(const Freeze&) = delete;
  ~Freeze();

  // Its threads stop soon; a later call takes in new ones. Add children before their parents. False once any
  // may not be traced.
  bool add(pid_t pid);

 private:
  bool is_allowed_ = true;
};

// Holds every thread of a process still during `work`, by tracing it. False if that is not allowed, or it has
// gone.
bool while_frozen(pid_t pid, const std::function<void(const std::vector<FrozenThread>&)>& work);

// Empty once it has gone.
std::vector<pid_t> threads_of(pid_t pid);

}  // namespace heapsoak
