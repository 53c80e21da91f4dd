#pragma once

#include <array>
#include <cstddef>

// The hooks of this folder serve the counting, the census and the recording library. Each of them defines
// these.
namespace heapsoak::probe {

// Each with its variable's name. The library itself is the first preload, and an allocator may be the last.
struct ExecEnvironment {
  std::array<char, 64> request_line{};
  std::array<char, 4096> preload_line{};
};

// What must be in the environment of whatever this process executes. Null if nothing.
const ExecEnvironment* environment_to_pass_on();

// A thread is aside while it is in the real allocator, whose calloc may well call its malloc, or in the
// library's own work. Its requests are then only passed on. False if it was aside already.
bool step_aside();
void step_back();

// While a hook stands in for a function of the C library that calls malloc: that function.
inline constinit thread_local const void* stood_in_for = nullptr;

// For operator new, which has rounded the `requested` size as libstdc++ would. `align` is 0 for none.
void* allocate_for_new(std::size_t size, std::size_t align, std::size_t requested);

}  // namespace heapsoak::probe
